//! What a card of the first screen may say, and what it must. Any other words on it are a fault.

#[derive(Default, Debug, PartialEq)]
pub struct Truths {
    allowed: Vec<String>,
    /// One sentence of each group must be said.
    required: Vec<Vec<String>>,
    parts: Vec<Part>,
}

/// Sentences that are true only of one task or run, and so must follow one of its labels in the same paragraph.
#[derive(Debug, PartialEq)]
struct Part {
    labels: Vec<String>,
    truths: Truths,
}

impl Truths {
    pub fn allow(&mut self, sentence: String) {
        self.allowed.push(sentence);
    }

    pub fn require(&mut self, sentence: String) {
        self.require_one_of(vec![sentence]);
    }

    pub fn require_one_of(&mut self, sentences: Vec<String>) {
        self.allowed.extend(sentences.clone());
        self.required.push(sentences);
    }

    pub fn include(&mut self, other: Self) {
        self.allowed.extend(other.allowed);
        self.required.extend(other.required);
        self.parts.extend(other.parts);
    }

    pub fn include_under(&mut self, labels: Vec<String>, truths: Self) {
        self.parts.push(Part { labels, truths });
    }

    #[track_caller]
    pub fn check(mut self, paragraphs: &[String]) {
        for paragraph in paragraphs {
            let rest = self.read(paragraph);
            assert!(rest.is_empty(), "this is not known to be true: {rest}\nin {paragraphs:#?}\nbut only {self:#?}");
        }
        let unsaid = self.unsaid();
        assert!(unsaid.is_empty(), "this is not said: {unsaid:?}\nin {paragraphs:#?}");
    }

    /// Reads true sentences from the start of the text, and returns what is left.
    fn read<'a>(&mut self, text: &'a str) -> &'a str {
        let mut rest = text.trim_start();
        while let Some(after) = self.read_sentence(rest).or_else(|| self.read_part(rest)) {
            rest = after.trim_start();
        }
        rest
    }

    fn read_sentence<'a>(&mut self, text: &'a str) -> Option<&'a str> {
        let sentence = self.allowed.iter().filter(|own| text.starts_with(*own)).max_by_key(|own| own.len())?;
        self.required.retain(|group| !group.contains(sentence));
        text.strip_prefix(sentence)
    }

    fn read_part<'a>(&mut self, text: &'a str) -> Option<&'a str> {
        self.parts.iter_mut().find_map(|part| {
            let after_label = part.labels.iter().find_map(|label| text.strip_prefix(label))?;
            Some(part.truths.read(after_label))
        })
    }

    fn unsaid(&self) -> Vec<&Vec<String>> {
        self.required.iter().chain(self.parts.iter().flat_map(|part| part.truths.unsaid())).collect()
    }
}
