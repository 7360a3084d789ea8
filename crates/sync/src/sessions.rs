//! Sessions only grow, so two copies of one are merged by adding to each what it lacks.

use std::collections::{BTreeSet, HashSet};

use crumbtrail_core::{Error, Project, Result, Session};
use crumbtrail_model::observed::Runtime;
use crumbtrail_model::text;
use crumbtrail_sessions::{SessionCopy, trail_files, trail_of};

use crate::round::Round;

impl Round<'_> {
    pub(crate) fn merge_sessions(
        &mut self,
        project: &Project,
        at_home: &HashSet<String>,
    ) -> Result {
        let here: BTreeSet<_> = trail_files(project)
            .into_iter()
            .map(|(trail, _)| trail.id)
            .collect();
        let is_file_name = |id: &&String| Session::new(id, None, Runtime::default()).id == **id;
        let all: BTreeSet<_> = here
            .iter()
            .chain(self.index.sessions.keys().filter(is_file_name))
            .cloned()
            .collect();
        for id in all {
            let (trail, digest) = (trail_of(project, &id), text::digest(&id));
            if at_home.contains(&id) || self.index.forgotten.contains(&digest) {
                self.report.kept_at_home += usize::from(at_home.contains(&id));
                self.must_erase |= self.index.sessions.remove(&id).is_some();
                self.state.sessions.remove(&digest);
                continue;
            }
            let [stamp, mut name] = self
                .state
                .sessions
                .get(&digest)
                .cloned()
                .unwrap_or_default();
            // One that has expired here, or that another machine has taken off the remote, is unchanged.
            let has_changed_here = here.contains(&id) && trail.stamp() != stamp;
            if let Some(theirs) = self
                .index
                .sessions
                .get(&id)
                .filter(|&theirs| *theirs != name)
            {
                name.clone_from(theirs);
                self.report.received.sessions += 1;
                if !self.is_preview {
                    let copy =
                        serde_json::from_slice::<SessionCopy>(&self.objects.require(theirs)?);
                    copy.map_err(|_| Error::Newer(trail.path.clone()))?
                        .merge_into(project, &trail)?;
                }
            }
            // Taken first, so that what a hook adds meanwhile goes with the next sync.
            let stamp = trail.stamp();
            if has_changed_here {
                let copy = serde_json::to_vec(&SessionCopy::of(&trail)).unwrap_or_default();
                name = self.objects.add(&copy)?;
                self.report.sent.sessions += usize::from(
                    self.index.sessions.insert(id, name.clone()).as_ref() != Some(&name),
                );
            }
            self.state.sessions.insert(digest, [stamp, name]);
        }
        Ok(())
    }
}
