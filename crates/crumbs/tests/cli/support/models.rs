//! The real embedding model, and stand-ins for model servers.

#[path = "../../../../embed/tests/it/stand_in.rs"]
mod stand_in;

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use crumbtrail_embed::{ModelFiles, Network, Proxy, Source};
pub use stand_in::{Reply, StandIn};

use super::TestRepo;

/// Downloaded on the first run.
pub static MODEL: LazyLock<ModelFiles> = LazyLock::new(|| {
    let fallback = || Path::new(env!("CARGO_TARGET_TMPDIR")).join("models");
    let files = ModelFiles::in_cache(
        &std::env::var_os("CRUMBS_MODELS").map_or_else(fallback, PathBuf::from),
    );
    if !files.is_installed() {
        let network = Network {
            proxy: Proxy::try_from_env(),
            ..Network::default()
        };
        files.fetch(&Source::Hub, &network, |_| {}).unwrap();
    }
    files
});

impl TestRepo {
    /// The same place, for a user who has the model.
    pub fn with_model(&self) -> Self {
        self.with_models_in(MODEL.folder().parent().unwrap())
    }

    pub fn with_models_in(&self, cache: &Path) -> Self {
        Self {
            models: Some(cache.to_owned()),
            ..self.clone()
        }
    }

    /// Writes the user's `config.toml`.
    pub fn configure(&self, toml: &str) {
        fs::create_dir_all(self.data()).unwrap();
        fs::write(self.data().join("config.toml"), toml).unwrap();
    }

    /// Saves thirty goals that are easy to confuse. The one about the checkout header is the oldest.
    pub fn save_confusable_goals(&self) {
        let goals = include_str!("../../../../../e2e/scenarios/recall_goals.txt");
        for line in goals.lines().filter(|line| !line.starts_with('#')) {
            let fields: Vec<_> = line.split(" | ").collect();
            let [intent, approach, reason, direction, question, next] = fields.try_into().unwrap();
            let state = [
                "--direction",
                direction,
                "--question",
                question,
                "--next",
                next,
            ];
            let start = [
                "checkpoint",
                "--new",
                "--intent",
                intent,
                "--rejected",
                approach,
                reason,
            ];
            self.crumbs(start.into_iter().chain(state)).success();
        }
    }

    /// The titles of the hits that are not weak, best first.
    #[track_caller]
    pub fn recall(&self, query: &str) -> Vec<String> {
        let answer = self.json(["recall", "--", query]);
        let hits = answer["hits"].as_array().unwrap().iter();
        let strong = hits.filter(|hit| hit["weak"] == false);
        strong
            .map(|hit| hit["title"].as_str().unwrap().to_owned())
            .collect()
    }
}
