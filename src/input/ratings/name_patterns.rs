//! The words by which a heading, a sheet's name or a row's label shows what it is.

use std::sync::LazyLock;

use regex::Regex;

/// A person, as in `甲医生`, `评分者2`, `rater_b`, `Dr Li` or `张三`.
pub static RATER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^(?: \S{1,3}?\ ?(?:医生|医师|大夫|主任|老师|教授|专家|护士|药师)
             | (?:评分[者人员]|评价[者人]|评委|评审(?:专家|员)?|专家|医生|医师|标注[者员])[\ _-]?(?:[0-9]{1,3}|[a-z甲乙丙丁戊一二三四五六七八九十])
             | (?:rater|annotator|doctor|expert|reviewer|judge|human|physician|evaluator|grader)
               (?:[\ _-]?[0-9]{1,3}|[\ _-][a-z]|(?-i:[A-Z]))
             | r[0-9]{1,2} | dr[\ ._]+\pL+ | [甲乙丙丁戊]
             | [王李张刘陈杨黄赵吴周徐孙朱胡郭何林罗郑梁谢宋唐韩冯邓曹彭]\p{Han}?[\p{Han}--[性度分率]] )$",
    )
});

/// A figure that is worked out from the ratings, as in `平均分`, `各项合计` or `Mean score`.
pub static SUMMARY: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^(?: \p{Han}{0,6}(?:平均|均值|均分|均数|合计|总计|小计|总分|总和|汇总|统计|标准差|方差|中位数)(?:得分|分数|分|值|数|表)?
             | (?:(?:overall|grand|column)[\ _])?(?:means?|averages?|avg|totals?|sum|summary|median|sd|std|stdev)
               (?:[\ _](?:scores?|ratings?))? )
           \ ?(?:\([^()]*\)|±.*)?[\ :.]*$",
    )
});

/// Words that add nothing to the name of a dimension, as in `流畅性得分（1-5）`.
pub static FILLER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^(?: 得分|评分|分数|分值|打分|评价|评级|维度|模型|回答|人工|必填|的 | scores?|ratings?|model|answer
             | -?[0-9]+\ ?[-~–到至]\ ?[0-9]+\ ?分? | 满分\ ?[0-9]+\ ?分? | [0-9]+\ ?分制 | [^\pL\pN] )*$",
    )
});

/// A question or a request, as a form puts it around the name of a dimension.
pub static SENTENCE: LazyLock<Regex> = LazyLock::new(|| pattern(r"请|您|如何|怎么样|\? | \b(?:please|rate|how)\b"));

pub static CASE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?:病例|案例|\bcase)[\ \#_]*([a-z]*[-_]?[0-9]+(?:[-_.][0-9]+)*) | 第\ ?([0-9]+)\ ?例"));

pub static TURN: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"第\ ?([1-9][0-9]{0,2})\ ?轮 | (?:\b|_)turn[\ _]?([1-9][0-9]{0,2})"));

pub fn pattern(source: &str) -> Regex {
    Regex::new(&format!("(?xi){source}")).expect("the patterns are valid")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_dimension_is_taken_neither_for_a_rater_nor_for_a_summary() {
        for name in ["甲医生", "王小明主任", "评分者2", "专家B", "rater_b", "RaterA", "R1", "Dr. Li", "张三"]
        {
            assert!(RATER.is_match(name), "{name}");
        }
        for name in ["平均分", "各维度平均:", "Mean score", "均值±标准差", "合计(n=12)"] {
            assert!(SUMMARY.is_match(name), "{name}");
        }
        for name in ["医生态度", "doctor_empathy", "experts", "周全性", "平均动脉压", "overall", "meaning"]
        {
            assert!(!RATER.is_match(name) && !SUMMARY.is_match(name), "{name}");
        }
    }
}
