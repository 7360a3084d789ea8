//! `seeds TARGET FOLDER` writes the inputs that a target starts from.

use std::path::Path;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let [name, folder] = &arguments[..] else {
        return Err(io::Error::other("usage: seeds TARGET FOLDER"));
    };
    let target = crumbtrail_fuzz::TARGETS.iter().find(|t| t.name == name);
    let target = target.ok_or_else(|| io::Error::other(format!("no target is called {name}")))?;
    fs::create_dir_all(folder)?;
    for (number, seed) in (target.seeds)().iter().enumerate() {
        fs::write(Path::new(folder).join(format!("seed-{number}")), seed)?;
    }
    Ok(())
}
