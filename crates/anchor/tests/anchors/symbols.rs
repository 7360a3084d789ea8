//! Listing symbols, and asking for one.

use crumbtrail_anchor::{Anchor, Error, Text};

use crate::assert_cases;

fn list(path: &str, code: &str) -> String {
    let text = Text::new(path, code.as_bytes());
    let symbols = text
        .symbols()
        .unwrap()
        .iter()
        .map(|symbol| format!("{} {}", symbol.name, symbol.lines));
    symbols.collect::<Vec<_>>().join(", ")
}

#[test]
fn each_language_lists_its_definitions() {
    assert_cases([
        ("a.rs", "/// Doc\n#[derive(Debug)]\nstruct Cart { n: u8 }\nimpl<T> Show for &m::Cart<T> {\n#[inline]\nfn show() {}\n}\nmod m { const MAX: u8 = 1; }\nmacro_rules! go { () => {} }",
         "Cart 2-3, Cart::n 3, Cart::show 5-6, m 8, m::MAX 8, go 9"),
        ("a.py", "A = B = 1\nclass Cart:\n  @property\n  def total(self):\n    local = 1\n    def inner(): pass\ntype Id = int\n",
         "A 1, B 1, Cart 2-6, Cart.total 3-6, Cart.total.inner 6, Id 7"),
        ("a.jsx", "export const App = () => {\n const local = <p/>;\n};\nclass Cart { #sum() {} add = () => 1 }\nCart.prototype.clear = function () {};\nconst api = { get() {}, put: () => 1, n: 1 };\nexports.run = () => {};",
         "App 1-3, Cart 4, Cart.#sum 4, Cart.add 4, Cart.clear 5, api 6, api.get 6, api.put 6, run 7"),
        ("a.ts", "interface Shop { open(): void }\ntype Id = string;\nenum Size { S }\nnamespace Tax { export function rate() {} }\nabstract class Cart {\n@log\ntotal() {}\n}",
         "Shop 1, Shop.open 1, Id 2, Size 3, Tax 4, Tax.rate 4, Cart 5-8, Cart.total 6-7"),
        ("a.tsx", "const Row = (p: Props) => <tr>{p.id}</tr>;", "Row 1"),
        ("a.go", "package a\ntype Cart[T any] struct{ n int }\nfunc (c *Cart[T]) Total() { var local int }\nconst (\nA = 1\nB = 2\n)\nfunc New() {}\n",
         "Cart 2, Cart.n 2, Cart.Total 3, A 5, B 6, New 8"),
        ("A.java", "class Cart {\nstatic final int MAX = 1;\nCart() {}\n@Override\nint total() { int local; }\nenum Size { S }\n}",
         "Cart 1-7, Cart.MAX 2, Cart.Cart 3, Cart.total 4-5, Cart.Size 6, Cart.Size.S 6"),
        ("a.c", "#define MAX 1\nchar *name(void);\nchar *name(void) { int local; }\nstruct cart { int n; };\ntypedef int (*hook)(void);\nstatic int count = 0;\n",
         "MAX 1, name 3, cart 4, cart.n 4, hook 5, count 6"),
        ("a.rb", "module Shop\nclass Cart\nMAX = 1\ndef empty?\nend\ndef self.build; end\nend\nend\n",
         "Shop 1-8, Shop::Cart 2-7, Shop::Cart::MAX 3, Shop::Cart::empty? 4-5, Shop::Cart::build 6"),
    ].map(|(path, code, expected)| (path, list(path, code), expected)));
}

#[test]
fn names_are_resolved_or_refused_with_a_way_out() {
    let code = "impl Cart {\n fn total() {}\n fn new() {}\n}\nimpl Order {\n fn new() {}\n fn run() {}\n}\nfn run() {}\n";
    let text = Text::new("a.rs", code.as_bytes());
    let resolve = |name| match Anchor::on_symbol(&text, name) {
        Ok(anchor) => anchor.fingerprint().symbol,
        Err(error) => error.to_string(),
    };
    assert_cases(
        [
            ("Cart::total", "Cart::total"),
            ("Cart.total", "Cart::total"),
            ("Cart#total", "Cart::total"),
            ("total()", "Cart::total"),
            ("run", "run"),
            ("new@6", "Order::new"),
            (
                "new",
                "`new` could be `Cart::new@3` (lines 3) or `Order::new@6` (lines 6)",
            ),
        ]
        .map(|(name, expected)| (name, resolve(name), expected)),
    );
    assert!(
        resolve("totl").starts_with("there is no symbol `totl`; the nearest are `Cart::total`, ")
    );
    assert!(resolve("").starts_with("there is no symbol"));
}

#[test]
fn other_languages_and_huge_files_have_no_symbols() {
    assert_eq!(
        Text::new("a.txt", b"fn a() {}").symbols(),
        Err(Error::UnsupportedLanguage)
    );
    assert_eq!(
        Text::new("a.rs", &vec![b' '; 3 << 20]).symbols(),
        Err(Error::TooLarge)
    );
}

#[test]
fn deep_nesting_does_not_overflow_the_stack() {
    let code = format!(
        "const deep = {}1{};",
        "[".repeat(50_000),
        "]".repeat(50_000)
    );
    assert_eq!(list("a.js", &code), "deep 1");
}
