//! Renders a model's Markdown so that nothing in it can act: no HTML, no link, no image.

use comrak::nodes::NodeValue;
use comrak::{Arena, Options, format_html, parse_document};

pub fn to_html(text: &str) -> String {
    let mut options = Options::default();
    options.extension.table = true;
    options.extension.cjk_friendly_emphasis = true;
    options.render.hardbreaks = true;
    // Shown, not dropped: `<3.5 mmol/L` and an attempt at a script are both part of the answer.
    options.render.escape = true;
    let arena = Arena::new();
    let document = parse_document(&arena, text, &options);
    for node in document.descendants().collect::<Vec<_>>() {
        let address = match &node.data().value {
            NodeValue::Link(target) | NodeValue::Image(target) => target.url.clone(),
            _ => continue,
        };
        while let Some(child) = node.first_child() {
            node.insert_before(child);
        }
        node.data_mut().value = NodeValue::Text(format!(" ({address})").into());
    }
    let mut html = String::new();
    // Writing to a string cannot fail.
    _ = format_html(document, &options, &mut html);
    html
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn formatting_stays_and_everything_active_becomes_text() {
        assert_eq!(to_html("**诊断：**肺炎"), "<p><strong>诊断：</strong>肺炎</p>\n");
        assert_eq!(to_html("![x](http://h/a.png)"), "<p>x (http://h/a.png)</p>\n");
        assert_eq!(to_html("[x](javascript:go())"), "<p>x (javascript:go())</p>\n");
        assert_eq!(to_html("a <b onclick=go()>"), "<p>a &lt;b onclick=go()&gt;</p>\n");
    }
}
