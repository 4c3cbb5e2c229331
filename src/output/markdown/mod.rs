//! A model's Markdown as harmless elements that hold its own characters, in their order.
//!
//! A CommonMark parser reads `2*500mg，每日3*2片` as emphasis, `>38℃` as a quotation and `- 2.5 SD` as a bullet, and it
//! renumbers lists. So only marks that are no clinical notation are taken away here: the `**` around bold words, a
//! heading's `#`, a table's frame, a code fence and a dividing line. Whatever else the model wrote is text.

mod blocks;
mod bold;
mod html;
mod node;
mod stretches;
mod tables;

pub use html::{as_html, plain_text_as_html};
pub use stretches::{MarkdownNode, tree};

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn clinical_notation_is_text() {
        for text in [
            "2*500mg，每日3*2片",
            "WBC 45*10^9/L，PLT 90*10^9/L",
            "10**9/L 与 10**12/L",
            "x**2 + y**2",
            "2.3±0.4**，3.1±0.2**",
            "病人张**，男；李**，女",
            "1.**2型糖尿病**",
            "**5**.5 mg",
            "\\**5\\**",
            "HLA-B*5801, CYP2C19*2",
            "3~5天，5~~7~~天",
            "T_1_ 与 __2__",
            "-5\n+3",
            "# 3 号针",
            "尿蛋白\n---",
            "[1]: 500mg",
            "[5](10) ![2](3)",
            "5\\.0 \\[3\\] $1\\times10^{9}$ `2`",
            "    5 mg",
            "|Z| = 2",
        ] {
            assert_eq!(as_html(text), format!("<p>{text}</p>"));
        }
    }

    #[test]
    fn nothing_from_the_text_is_markup() {
        assert_eq!(as_html(">38℃ &lt;5 <!-- 3 -->"), "<p>&gt;38℃ &amp;lt;5 &lt;!-- 3 --&gt;</p>");
        assert_eq!(plain_text_as_html("**a** <i x=\"1\x000\">"), "**a** &lt;i x=&quot;1\u{fffd}0&quot;&gt;");
    }

    #[test]
    fn bold_words_headings_fences_and_dividing_lines_are_formatted() {
        assert_eq!(as_html("**剂量：**500mg，每日**3**次"), "<p><b>剂量：</b>500mg，每日<b>3</b>次</p>");
        assert_eq!(as_html("**2*500mg**"), "<p><b>2*500mg</b></p>");
        assert_eq!(as_html("### 1. 诊断\r\n甲\r乙\n\n---\n丙"), "<h6>1. 诊断</h6><p>甲\n乙</p><hr><p>丙</p>");
        assert_eq!(as_html("```5mg\n**a**\n```\n```\nb"), "<pre>5mg\n**a**</pre><p>```\nb</p>");
    }

    #[test]
    fn a_list_keeps_its_own_numbers_and_signs() {
        assert_eq!(
            as_html("3. a\n   - 2.5 SD\n   + 3\n3. b\n7) **c**"),
            "<ul><li>3. a<ul><li>- 2.5 SD</li><li>+ 3</li></ul></li><li>3. b</li><li>7) <b>c</b></li></ul>"
        );
    }

    #[test]
    fn a_table_is_drawn_only_if_every_cell_has_its_column() {
        assert_eq!(
            as_html("| a | b |\n|---|:-:|\n| - | 1.5 - 2g |"),
            "<table><tr><th>a</th><th>b</th></tr><tr><td>-</td><td><span>1.5 - 2</span>g</td></tr></table>"
        );
        assert_eq!(as_html("|a|b|\n|---|---|\n|1|2|3|"), "<pre>|a|b|\n|---|---|\n|1|2|3|</pre>");
        // These are two negative results.
        assert_eq!(as_html("|a|b|\n|-|-|"), "<p>|a|b|\n|-|-|</p>");
    }

    #[test]
    fn stretches_count_as_a_script_does() {
        assert_eq!(json!(tree("😀**诊断：**肺炎\na")), json!([["p", [0, 2], ["b", [4, 7]], [9, 11], "\n", [12, 13]]]));
    }

    #[test]
    fn endless_nesting_keeps_every_item() {
        let nested: String = (0..2000).map(|depth| format!("{}- x\n", " ".repeat(depth))).collect();
        assert_eq!(as_html(&nested).matches("- x").count(), 2000);
    }
}
