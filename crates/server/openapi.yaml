openapi: 3.1.0
info:
  title: Crumbtrail team server
  version: "1"
  description: |
    One memory of work in progress, shared by people and agents. A token belongs to one project.
    Every request can be sent again safely. Secrets in any text are masked before it is stored.
    A body has at most 64 KiB, and that of a push 1 MiB. Unknown keys are ignored.
security:
  - token: []
paths:
  /api/capture:
    post:
      operationId: capture
      summary: Store a work state. Needs a write token
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                projectId: { $ref: "#/components/schemas/ProjectId" }
                context:
                  type: string
                  maxLength: 20000
                  description: Notes. Without `workState`, the server's language model extracts one from them
                workState: { $ref: "#/components/schemas/WorkState" }
      responses:
        "200":
          description: It is committed. The same state from the same context is stored once
          content:
            application/json:
              schema:
                type: object
                required: [saved, memoryId, recordId, workState]
                properties:
                  saved: { type: boolean, const: true }
                  memoryId: { $ref: "#/components/schemas/MemoryId" }
                  recordId: { type: string }
                  workState: { $ref: "#/components/schemas/WorkState" }
        default: { $ref: "#/components/responses/Refusal" }
  /api/recall:
    post:
      operationId: recall
      summary: Rank the project's current memories by words and meaning
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [context]
              properties:
                projectId: { $ref: "#/components/schemas/ProjectId" }
                context: { type: string, minLength: 1, maxLength: 20000 }
                limit: { type: integer, minimum: 1, maximum: 50, default: 5 }
                goalsOnly: { type: boolean, default: false, description: Captures count as goals }
                welcome:
                  type: boolean
                  default: true
                  description: Whether the language model, if there is one, writes the paragraph
      responses:
        "200":
          description: For an empty project, an empty text, an empty list and null
          content:
            application/json:
              schema:
                type: object
                required: [recall, retrievedMemories, reconstructedWorkState]
                properties:
                  recall: { type: string, description: A paragraph for whoever returns to the work }
                  retrievedMemories:
                    type: array
                    description: Best first
                    items: { $ref: "#/components/schemas/Retrieved" }
                  reconstructedWorkState:
                    description: |
                      The best goal, with the rejections of other hits that have its intent and of dead
                      ends that have no goal. Weak hits are used only if all are weak
                    oneOf:
                      - $ref: "#/components/schemas/WorkState"
                      - type: "null"
        default: { $ref: "#/components/responses/Refusal" }
  /api/states:
    post:
      operationId: states
      summary: List the current goals, newest first, or the versions of one record, the current one first
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                projectId: { $ref: "#/components/schemas/ProjectId" }
                recordId: { type: [string, "null"] }
                openOnly: { type: boolean, default: false }
                withQuestion: { type: boolean, default: false }
                limit: { type: integer, minimum: 1, maximum: 50, default: 20 }
                offset: { type: integer, minimum: 0, default: 0 }
      responses:
        "200":
          description: One page
          content:
            application/json:
              schema:
                type: object
                required: [memories]
                properties:
                  memories: { type: array, items: { $ref: "#/components/schemas/Stored" } }
        default: { $ref: "#/components/responses/Refusal" }
  /api/whoami:
    post:
      operationId: whoami
      summary: Tell what the token stands for
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                projectId: { $ref: "#/components/schemas/ProjectId" }
      responses:
        "200":
          description: The token is valid
          content:
            application/json:
              schema:
                type: object
                required: [projectId, name, access]
                properties:
                  projectId: { type: string }
                  name: { type: string }
                  access: { type: string, enum: [read, write] }
        default: { $ref: "#/components/responses/Refusal" }
  /api/offer:
    post:
      operationId: offer
      summary: Ask what is worth pushing, without sending any text. Needs a write token
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [memoryIds]
              properties:
                projectId: { $ref: "#/components/schemas/ProjectId" }
                memoryIds: { type: array, maxItems: 1000, items: { $ref: "#/components/schemas/MemoryId" } }
                keys: { type: array, maxItems: 1000, items: { $ref: "#/components/schemas/Key" } }
      responses:
        "200":
          description: The ids that the server lacks, and the keys that it has been told to forget
          content:
            application/json:
              schema:
                type: object
                required: [missing, forgotten]
                properties:
                  missing: { type: array, items: { $ref: "#/components/schemas/MemoryId" } }
                  unsettled:
                    type: array
                    description: Stored, but not current or in conflict. A push with their lineage may change that
                    items: { $ref: "#/components/schemas/MemoryId" }
                  stored: { type: array, description: The keys that it has, items: { $ref: "#/components/schemas/Key" } }
                  forgotten: { type: array, items: { $ref: "#/components/schemas/Key" } }
                  removed:
                    type: array
                    description: Those of the forgotten that went as removals, and may come back with `revive`
                    items: { $ref: "#/components/schemas/Removal" }
        default: { $ref: "#/components/responses/Refusal" }
  /api/push:
    post:
      operationId: push
      summary: Store memories, all or none. Needs a write token
      description: |
        A memory replaces the current versions that its `lineage` descends from. Beside one that it does not,
        both are current. Each branch of a goal has its own current version.

        Without a lineage, a new memory becomes current unless the current one has a later `at` or descends
        from it. A known one does so again only if it `replaces` the current one.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [memories]
              properties:
                projectId: { $ref: "#/components/schemas/ProjectId" }
                revive: { type: boolean, default: false, description: Take forgotten records in again }
                memories:
                  type: array
                  maxItems: 50
                  items:
                    allOf:
                      - $ref: "#/components/schemas/Memory"
                      - type: object
                        properties:
                          replaces: { $ref: "#/components/schemas/MemoryId" }
                          lineage:
                            type: object
                            properties:
                              text: { $ref: "#/components/schemas/Wordings" }
                              checkpoint: { $ref: "#/components/schemas/Wordings" }
                              removedCheckpoints: { $ref: "#/components/schemas/Wordings" }
      responses:
        "200":
          description: It is committed
          content:
            application/json:
              schema:
                type: object
                required: [outcomes]
                properties:
                  outcomes:
                    type: array
                    description: One for each memory, in order. With `behind`, another version stays current
                    items: { type: string, enum: [stored, known, behind, conflict, forgotten] }
        default: { $ref: "#/components/responses/Refusal" }
  /api/forget:
    post:
      operationId: forget
      summary: Remove every version of up to 1,000 records, and refuse them from now on. Needs a write token
      description: A goal takes its dead ends along. A goal that quotes a dead end gets a version without it.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                projectId: { $ref: "#/components/schemas/ProjectId" }
                recordIds: { type: array, items: { type: string } }
                extent:
                  type: string
                  enum: [record, own, versions]
                  default: record
                  description: >-
                    `own` spares the records that a token of another name has added to. `versions` removes
                    only the records' own versions, and takes new ones afterwards.
                removals: { type: array, maxItems: 50, items: { $ref: "#/components/schemas/Removal" } }
                keys: { type: array, items: { $ref: "#/components/schemas/Key" } }
      responses:
        "200":
          description: It is committed
          content:
            application/json:
              schema:
                type: object
                required: [removed]
                properties:
                  removed: { type: integer, description: "Memories, counting each version" }
                  kept: { type: array, description: The removals that were not made, items: { $ref: "#/components/schemas/Key" } }
        default: { $ref: "#/components/responses/Refusal" }
  /api/health:
    get:
      operationId: health
      summary: Try the database, and tell whether a model's last call failed within the past minute
      security: []
      responses:
        "200": { $ref: "#/components/responses/Health" }
        "503": { $ref: "#/components/responses/Health" }
  /api/openapi.yaml:
    get:
      operationId: openapi
      summary: This description
      security: []
      responses:
        "200":
          description: OpenAPI 3.1
          content:
            application/yaml: {}
  /mcp:
    post:
      operationId: mcp
      summary: MCP over streamable HTTP, without sessions. No tool writes
      requestBody:
        required: true
        content:
          application/json:
            schema: { type: object, description: A JSON-RPC message }
      responses:
        "200":
          description: A JSON-RPC response
          content:
            application/json:
              schema: { type: object }
        "202": { description: A notification was accepted }
        default: { $ref: "#/components/responses/Refusal" }
components:
  securitySchemes:
    token: { type: http, scheme: bearer, description: From `crumbs serve token add` }
  responses:
    Health:
      description: 503 if any part says `error`
      content:
        application/json:
          schema:
            type: object
            required: [cockroach, embedding, llm, database]
            properties:
              cockroach: { type: string, enum: [ok, error], description: "The database, whichever it is" }
              embedding: { type: string, enum: [ok, error] }
              llm: { type: string, enum: [ok, error, "off"] }
              database: { type: string, enum: [postgresql, cockroachdb] }
    Refusal:
      description: |
        400 INVALID; 401 UNAUTHORIZED; 403 READ_ONLY, OTHER_PROJECT or ORIGIN_REFUSED; 404 or 405 NO_ROUTE;
        408 INCOMPLETE; 409 FORGOTTEN; 413 TOO_LARGE; 429 RATE_LIMITED, with Retry-After; 500 INTERNAL;
        500 or 502 MODEL_FAILED; 503 DATABASE_FAILED
      content:
        application/json:
          schema:
            type: object
            required: [error, code]
            properties:
              error: { type: string }
              code: { type: string }
  schemas:
    ProjectId:
      type: string
      description: Optional. If it is given, it must be the token's project
    MemoryId:
      type: string
      format: uuid
      description: Chosen by whoever pushes. A memory whose id is known is not stored again
    Key:
      type: string
      pattern: "^[0-9a-f]{16}$"
      description: The first 8 bytes of the SHA-256 of a record's id
    Wordings:
      type: array
      description: >-
        Digests of what a file has said in the pusher's clone, oldest first and ending with the present one.
        All zeros stands for a removal.
      items: { type: string, pattern: "^[0-9a-f]{16}$" }
    Removal:
      type: object
      required: [key, text]
      properties:
        key: { $ref: "#/components/schemas/Key" }
        text: { $ref: "#/components/schemas/Wordings" }
        private: { type: boolean, description: It goes even if a current version has a change that `text` lacks }
    WorkState:
      type: object
      required: [intent]
      description: What is not known is empty. Answers have all keys but `done` and `blockers`
      properties:
        intent: { type: string }
        explored_directions: { type: array, items: { type: string } }
        rejected_directions: { type: array, items: { type: string }, description: Each with its reason }
        current_direction: { type: string }
        unresolved_question: { type: string }
        next_experiment: { type: string }
        done: { type: array, items: { type: string } }
        blockers: { type: array, items: { type: string } }
    Memory:
      type: object
      required: [memoryId, recordId, kind, title, at, workState]
      properties:
        memoryId: { $ref: "#/components/schemas/MemoryId" }
        recordId: { type: string, minLength: 1, maxLength: 255, description: The same for all its versions }
        kind: { type: string, enum: [goal, dead-end, decision, rule, idea, note] }
        title: { type: string, minLength: 1 }
        at: { type: string, format: date-time, description: The latest time that the record states }
        standing: { type: string, enum: [open, finished, superseded], default: open }
        workState: { $ref: "#/components/schemas/WorkState" }
        label: { type: string, description: "Why it is not simply open, such as `done`" }
        branch: { type: string }
        plan: { type: string, description: A goal's Markdown }
        deadEnds:
          type: array
          items: { type: string }
          description: The record behind each of a goal's rejected directions
        goal: { type: string, description: The record id of a dead end's goal }
        text: { type: string, description: "A card's text, or a dead end's approach" }
        reason: { type: string }
        anchor: { type: string, description: The code that a card is about }
    Stored:
      description: A current goal's rejected directions include every dead end that was pushed for it
      allOf:
        - $ref: "#/components/schemas/Memory"
        - type: object
          required: [projectId, pushedBy, createdAt, current]
          properties:
            projectId: { type: string }
            pushedBy: { type: string, description: The name of the token that it came with }
            createdAt: { type: string, format: date-time }
            current: { type: boolean, description: False once its record has a later version }
            conflict: { type: boolean, description: "Another version is current too, and neither descends from the other" }
    Retrieved:
      allOf:
        - $ref: "#/components/schemas/Stored"
        - type: object
          required: [distance, score, weak, matched]
          properties:
            distance: { type: [number, "null"], description: 1 − cosine of its closest chunk }
            score: { type: number, description: Compares the hits of one query only }
            weak: { type: boolean, description: Something unrelated could match as well }
            matched: { type: array, items: { type: string }, description: The query's words that it has }
