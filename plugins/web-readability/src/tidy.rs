//! Takes out of a page what is not text, and undoes the markup that would mislead Readability.

use dom_query::{Document, NodeRef};

pub fn prepare(document: &Document, drop_menus: bool) {
    let Some(body) = document.body() else { return };
    for node in body.descendants().iter().filter(|node| node.is_element()) {
        match node.node_name().as_deref().unwrap_or_default() {
            "script" | "style" | "template" | "svg" | "canvas" | "iframe" | "object" | "select" => {
                node.remove_from_parent()
            }
            _ if node.has_attr("hidden") || (drop_menus && is_menu(node)) => node.remove_from_parent(),
            // XHTML's `<a id="x"/>` is never closed, and would make a link of all that follows.
            "a" if !node.has_attr("href") => node.rename("span"),
            "pre" => drop_highlighting(node),
            _ => {}
        }
    }
}

fn is_menu(node: &NodeRef) -> bool {
    let frames_page = || node.parent().is_some_and(|parent| parent.has_name("body"));
    node.has_name("nav")
        || ((node.has_name("header") || node.has_name("footer")) && frames_page())
        || matches!(node.attr("role").as_deref(), Some("navigation" | "banner" | "contentinfo" | "search"))
}

/// Readability would take a highlighted comment for a reader's comment, and leave it out.
fn drop_highlighting(block: &NodeRef) {
    block.find(&["button"]).iter().for_each(NodeRef::remove_from_parent);
    block.find(&["br"]).iter().for_each(|end| end.set_text("\n"));
    let text = block.text();
    // This is where the language is named.
    let code = block.element_children().into_iter().find(|child| child.has_name("code") && child.text() == text);
    code.unwrap_or(*block).set_text(text);
}
