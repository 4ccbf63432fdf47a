// Added to Boa's `builtins/regexp/mod.rs`.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

const MOST_COMPILED: usize = 512;
/// A shorter text is quick to copy, and must not push out the long one that it was cut from.
const LONG_TEXT: usize = 512;

thread_local! {
    static COMPILED: RefCell<HashMap<(JsString, JsString), RegExp>> = RefCell::default();
    static WIDENED: RefCell<(JsString, Rc<[u16]>)> = RefCell::default();
    static SEARCHED: RefCell<Option<(Rc<Regex>, JsString, usize, Option<regress::Match>)>> = RefCell::default();
}

fn compiled(source: &JsString, flags: &JsString) -> Option<RegExp> {
    COMPILED.with_borrow(|all| all.get(&(source.clone(), flags.clone())).cloned())
}

fn keep_compiled(regexp: RegExp) -> RegExp {
    COMPILED.with_borrow_mut(|all| {
        if all.len() >= MOST_COMPILED {
            all.clear();
        }
        all.insert((regexp.original_source.clone(), regexp.original_flags.clone()), regexp.clone());
    });
    regexp
}

/// Where a text lies in memory. A slice lies within the text that it was cut from.
fn place(text: &JsString) -> std::ops::Range<usize> {
    let (start, size) = match text.variant() {
        JsStrVariant::Latin1(units) => (units.as_ptr().addr(), size_of_val(units)),
        JsStrVariant::Utf16(units) => (units.as_ptr().addr(), size_of_val(units)),
    };
    start..start + size
}

/// A Latin-1 text as the 16-bit units that the matcher takes, and where in those it is.
fn widened(text: &JsString) -> (Rc<[u16]>, std::ops::Range<usize>) {
    WIDENED.with_borrow_mut(|known| {
        let (part, whole) = (place(text), place(&known.0));
        if whole.start <= part.start && part.end <= whole.end {
            return (known.1.clone(), part.start - whole.start..part.end - whole.start);
        }
        let units: Rc<[u16]> = text.to_vec().into();
        if text.len() >= LONG_TEXT {
            *known = (text.clone(), units.clone());
        }
        (units, 0..text.len())
    })
}

/// `split` tries each position in turn, and each try searches on to the same next match.
fn search_once(
    matcher: &Rc<Regex>,
    text: &JsString,
    from: usize,
    search: impl FnOnce() -> Option<regress::Match>,
) -> Option<regress::Match> {
    SEARCHED.with_borrow_mut(|last| {
        if let Some((last_matcher, last_text, last_from, found)) = &*last
            && Rc::ptr_eq(last_matcher, matcher)
            && place(last_text) == place(text)
            && (*last_from..=found.as_ref().map_or(usize::MAX, regress::Match::start)).contains(&from)
        {
            return found.clone();
        }
        last.insert((matcher.clone(), text.clone(), from, search())).3.clone()
    })
}
