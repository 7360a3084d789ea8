//! What has happened before a page's first example.

use crate::support::TestRepo;

const MONEY: &str = "\
// Amounts are in cents.

export function vat(cents, permille) {
  const exactAmount = (cents * permille) / 1000;
  return Math.ceil(exactAmount);
}
";

pub fn before(page: &str) -> TestRepo {
    let repo = TestRepo::new().with_model();
    repo.write("src/money.js", MONEY);
    repo.commit("Add money");
    match page {
        "README.md" => cut_off_by_a_limit(&repo),
        "docs/guides/import.md" => {
            let repo = repo.with_sample("breadcrumbs-json/shop");
            return repo.with_sample("progressor/shop");
        }
        "docs/one-day.md" => export_cut_off(&repo),
        "docs/guides/find.md" => return left_long_ago(),
        _ => {}
    }
    repo
}

#[track_caller]
fn crumbs(repo: &TestRepo, line: &str) {
    repo.crumbs(shlex::split(line).unwrap()).success();
}

fn cut_off_by_a_limit(repo: &TestRepo) {
    repo.git(["switch", "-qc", "feature/oauth"]);
    crumbs(repo, "rule add 'ask before adding a dependency'");
    let agent = repo.agent("first").asked("Ship OAuth login");
    agent.write("src/auth/callback.ts", "first\n");
    agent.commit("Add the callback");
    crumbs(
        &agent.shell,
        "checkpoint --intent 'Ship OAuth login' \
         --done 'provider client' --done 'token table migration' \
         --rejected 'SameSite=None on the cookie' 'Safari drops it on localhost' \
         --next 'make the callback accept a state cookie set on the apex domain'",
    );
    repo.write("cart.py", "TAX = 0.21\n");
    repo.commit("Raise the tax");
    repo.write("src/auth/callback.ts", "second\n");
    repo.commit("Rename a variable");
    agent.prompt("also keep the old /login route working");
    agent.write("src/routes.ts", "login\n");
    agent.write("src/auth/callback.ts", "third\n");
    agent.run("npm test -- callback", |_| {
        (1, "expected 302, got 500".into())
    });
    agent.hit_limit();
}

fn export_cut_off(repo: &TestRepo) {
    let agent = repo.agent("first").asked("Add a CSV export of all orders");
    agent.write("export.py", "BOM = True\n");
    agent.commit("Add the export's query");
    crumbs(
        &agent.shell,
        "save --intent 'CSV export' --done 'the query' --next 'quote the fields' \
         --rejected 'Building the file in memory' 'runs out of memory at 2 million rows'",
    );
    agent.prompt("use semicolons, our accountant is German");
    agent.write("export.py", "BOM = True\nSEPARATOR = ';'\n");
    agent.run("pytest", |_| {
        (1, "FAILED test_export.py::test_quotes".into())
    });
    agent.hit_limit();
}

fn left_long_ago() -> TestRepo {
    let folder = TestRepo::plain().with_model();
    crumbs(
        &folder,
        "checkpoint --intent 'Simplify the checkout header' --next 'Mock up the phone layout' \
         --rejected 'Hiding the logo' 'testers stopped trusting the page' \
         --direction 'Fold the three steps into one slim row' \
         --question 'Should the cart link stay?'",
    );
    folder.save("Send receipts by mail", "Choose a provider");
    folder
}
