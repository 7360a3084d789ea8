AWSTemplateFormatVersion: "2010-09-09"
Transform: AWS::Serverless-2016-10-31
Description: Crumbtrail's team server behind a Function URL. Run deploy/lambda/build first.

Parameters:
  DatabaseUrl:
    Type: String
    NoEcho: true
    AllowedPattern: "postgres(ql)?://.+"
    Description: PostgreSQL with pgvector, or CockroachDB
  AllowedOrigins:
    Type: String
    Default: ""
    Description: The origins whose pages may call the server, separated by commas
  RateLimit:
    Type: Number
    Default: 600
    MinValue: 0
    Description: Requests a minute for each token, in each instance; 0 is no limit
  MaxInstances:
    Type: Number
    Default: 10
    MinValue: 0
    Description: Bounds the cost and the database's connections, two for each; 0 reserves none and sets no bound. Give 0 if the account's concurrency quota is too low to reserve from, as on a new account
  LlmProvider:
    Type: String
    Default: none
    AllowedValues: [none, anthropic, openai]
  LlmUrl:
    Type: String
    Default: ""
  LlmModel:
    Type: String
    Default: ""
  LlmKey:
    Type: String
    Default: ""
    NoEcho: true

Conditions:
  IsUnbounded: !Equals [!Ref MaxInstances, "0"]

Resources:
  Server:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: ../../target/lambda/package
      Handler: bootstrap
      Runtime: provided.al2023
      Architectures: [x86_64]
      # Lambda gives CPU in step with memory, and a whole core from 1,769 MB.
      MemorySize: 2048
      Timeout: 90
      ReservedConcurrentExecutions: !If [IsUnbounded, !Ref AWS::NoValue, !Ref MaxInstances]
      # The server checks its own tokens and origins.
      FunctionUrlConfig:
        AuthType: NONE
      LoggingConfig:
        LogGroup: !Ref Log
      Environment:
        Variables:
          CRUMBS_DATABASE_URL: !Ref DatabaseUrl
          CRUMBS_DATABASE_CONNECTIONS: "2"
          CRUMBS_ALLOWED_ORIGINS: !Ref AllowedOrigins
          CRUMBS_RATE_LIMIT: !Ref RateLimit
          CRUMBS_LLM_PROVIDER: !Ref LlmProvider
          CRUMBS_LLM_URL: !Ref LlmUrl
          CRUMBS_LLM_MODEL: !Ref LlmModel
          CRUMBS_LLM_KEY: !Ref LlmKey

  Log:
    Type: AWS::Logs::LogGroup
    Properties:
      RetentionInDays: 30

Outputs:
  Url:
    Description: The address for `crumbs login`
    Value: !GetAtt ServerUrl.FunctionUrl
