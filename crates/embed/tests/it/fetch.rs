use std::fs;

use crumbtrail_embed::{EmbedError, FetchError, LocalEmbedder, ModelFiles, Network, Source};
use tempfile::TempDir;

use crate::FILES;
use crate::stand_in::{Reply, StandIn};

fn empty_cache() -> (TempDir, ModelFiles) {
    let cache = TempDir::new().unwrap();
    let files = ModelFiles::in_cache(cache.path());
    (cache, files)
}

fn real(name: &str) -> Vec<u8> {
    fs::read(FILES.folder().join(name)).unwrap()
}

fn fetch(files: &ModelFiles, mirror: &StandIn) -> Result<(), FetchError> {
    files.fetch(
        &Source::Mirror(mirror.url.clone()),
        &Network::default(),
        |_| {},
    )
}

fn names(files: &ModelFiles) -> Vec<String> {
    let entries = fs::read_dir(files.folder()).unwrap();
    let names = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap());
    names.filter(|name| name != ".lock").collect()
}

#[test]
fn a_mirror_installs_the_model_through_a_redirect_and_reports_progress() {
    let (_cache, files) = empty_cache();
    assert!(matches!(
        LocalEmbedder::open(&files),
        Err(EmbedError::NotInstalled(_))
    ));
    let mirror = StandIn::playing([
        Reply::new(200, &[], real("vocab.txt")),
        Reply::new(302, &["location: /cdn/1"], ""),
        Reply::new(200, &[], real("model.safetensors")),
    ]);

    let mut steps = Vec::new();
    let source = Source::Mirror(format!("{}/minilm/", mirror.url));
    files
        .fetch(&source, &Network::default(), |step| steps.push(step))
        .unwrap();

    assert!(LocalEmbedder::open(&files).is_ok());
    assert!(steps.len() > 100 && steps.is_sorted_by_key(|step| step.done));
    assert_eq!(steps.last().unwrap().done, steps[0].total);
    let paths: Vec<_> = mirror.requests().into_iter().map(|r| r.path).collect();
    assert_eq!(
        paths,
        ["/minilm/vocab.txt", "/minilm/model.safetensors", "/cdn/1"]
    );

    fetch(&files, &mirror).unwrap();
    assert!(
        mirror.requests().is_empty(),
        "a second fetch downloads nothing"
    );
}

#[test]
fn a_file_with_one_wrong_bit_is_not_kept() {
    let (_cache, files) = empty_cache();
    let mut vocabulary = real("vocab.txt");
    vocabulary[1000] ^= 1;
    let result = fetch(
        &files,
        &StandIn::playing([Reply::new(200, &[], vocabulary)]),
    );
    assert!(
        matches!(result, Err(FetchError::Checksum { .. })),
        "{result:?}"
    );
    assert!(names(&files).is_empty());
}

#[test]
fn a_broken_download_leaves_only_whole_files() {
    let (_cache, files) = empty_cache();
    let broken = b"HTTP/1.1 200 OK\r\ncontent-length: 90868376\r\n\r\nthe first bytes";
    let replies = [
        Reply::new(200, &[], real("vocab.txt")),
        Reply::Bytes(broken.to_vec()),
    ];
    let result = fetch(&files, &StandIn::playing(replies));
    assert!(matches!(result, Err(FetchError::Read { .. })), "{result:?}");
    assert_eq!(names(&files), ["vocab.txt"]);
    assert!(!files.is_installed());
}

#[test]
fn a_missing_file_is_named() {
    let (_cache, files) = empty_cache();
    let mirror = StandIn::playing([Reply::new(404, &[], "")]);
    let error = fetch(&files, &mirror).unwrap_err().to_string();
    assert_eq!(
        error.replace(&mirror.url, "MIRROR"),
        "could not get MIRROR/vocab.txt: http status: 404"
    );
}

#[test]
fn a_folder_installs_the_model_and_repairs_it() {
    let (_cache, files) = empty_cache();
    let source = Source::Folder(FILES.folder().to_owned());
    files.fetch(&source, &Network::default(), |_| {}).unwrap();

    let mut weights = real("model.safetensors");
    weights[..8].fill(0xFF);
    fs::write(files.folder().join("model.safetensors"), weights).unwrap();
    assert!(matches!(
        LocalEmbedder::open(&files),
        Err(EmbedError::Damaged { .. })
    ));

    files.fetch(&source, &Network::default(), |_| {}).unwrap();
    assert!(LocalEmbedder::open(&files).is_ok());
}

/// Windows refuses to replace a mapped file, which is as safe.
#[cfg(unix)]
#[test]
fn a_repair_leaves_an_open_model_as_it_was() {
    let (_cache, files) = empty_cache();
    let source = Source::Folder(FILES.folder().to_owned());
    files.fetch(&source, &Network::default(), |_| {}).unwrap();
    let mut weights = real("model.safetensors");
    weights[60 << 20..][..1 << 20].fill(0);
    fs::write(files.folder().join("model.safetensors"), weights).unwrap();
    use crumbtrail_embed::Embedder;
    let embed = |model: &LocalEmbedder| model.embed(&["Cache the feed"]).unwrap();
    let open = LocalEmbedder::open(&files).unwrap();
    let before = embed(&open);

    files.fetch(&source, &Network::default(), |_| {}).unwrap();
    assert_eq!(embed(&open), before);
    assert_ne!(embed(&LocalEmbedder::open(&files).unwrap()), before);
}
