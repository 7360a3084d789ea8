//! One test binary, since linking costs more than these tests do.

#![allow(clippy::unwrap_used)]

mod fetch;
mod llm;
mod local;
mod ranking;
mod remote_embedders;
mod stand_in;

use std::env;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use crumbtrail_embed::{LocalEmbedder, ModelFiles, Network, Proxy, Source};

/// The real model, downloaded on the first run.
static FILES: LazyLock<ModelFiles> = LazyLock::new(|| {
    let fallback = || Path::new(env!("CARGO_TARGET_TMPDIR")).join("models");
    let cache = env::var_os("CRUMBS_MODELS").map_or_else(fallback, PathBuf::from);
    let files = ModelFiles::in_cache(&cache);
    if !files.is_installed() {
        let network = Network {
            proxy: Proxy::try_from_env(),
            ..Network::default()
        };
        files.fetch(&Source::Hub, &network, |_| {}).unwrap();
    }
    files
});

static MODEL: LazyLock<LocalEmbedder> = LazyLock::new(|| LocalEmbedder::open(&FILES).unwrap());
