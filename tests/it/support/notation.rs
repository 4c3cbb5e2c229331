//! Seeded, model-written answers full of clinical notation that Markdown would take for its own.

/// In each, `N` stands for a number.
const NOTATIONS: [&str; 52] = [
    "N*Nmg",
    "每日N*N片",
    "N*10^9/L",
    "N*N*Ncm",
    "N * N",
    "10**N/L",
    "kg/m**2",
    "(N+N)**N",
    "N±N*",
    "N±N**",
    "*P<N",
    "HLA-B*N:N",
    "N~N天",
    "~Nmg",
    "N~~N",
    "~~Nmg~~",
    "N～N",
    "T_N_",
    "_N_",
    "__N__",
    "V_N~V_N",
    "<N",
    "<Nmmol/L 或 >N",
    ">N℃",
    "> N℃",
    ">=N",
    "<b>N</b>",
    "<!--N-->",
    "10<sup>N</sup>",
    "N<br>N",
    "&lt;N",
    "&#8805;N",
    "-N",
    "- N SD",
    "+ N",
    "+N",
    "N - N",
    "N(+++)",
    "# N号",
    "#N",
    "[N]: Nmg",
    "[N](N)",
    "![N](N)",
    "[N, N]",
    "N\\.N",
    "N\\*N",
    "\\[N\\]",
    "$N\\times10^{N}$",
    "\\(N_N\\)",
    "`N`N`",
    "|N|",
    "N/NmmHg",
];
const WORDS: [&str; 8] = ["剂量", "白细胞", "建议复查", "dose ", " and ", "，", "；", "😀"];
const MARKERS: [&str; 5] = ["- ", "+ ", "* ", "  - ", "> "];

pub struct GeneratedAnswer {
    pub text: String,
    /// A reader must find each of these, whole and in this order.
    pub notations: Vec<String>,
    random: blake3::OutputReader,
}

impl GeneratedAnswer {
    pub fn new(seed: usize) -> Self {
        let random = blake3::Hasher::new().update(seed.to_string().as_bytes()).finalize_xof();
        let mut answer = Self { text: "答：\n".to_owned(), notations: Vec::new(), random };
        for _ in 0..=answer.below(5) {
            answer.block();
            answer.one_of(&["\n", "\n\n", "\r\n", "\n===\n", "\n---\n", "\n\n---\n\n"]);
        }
        answer.text.push('完');
        answer
    }

    fn below(&mut self, limit: usize) -> usize {
        let mut bytes = [0; 2];
        self.random.fill(&mut bytes);
        usize::from(u16::from_le_bytes(bytes)) % limit
    }

    fn one_of(&mut self, choices: &[&str]) {
        let choice = choices[self.below(choices.len())];
        self.text.push_str(choice);
    }

    fn must_show(&mut self, notation: String) {
        self.text.push_str(&notation);
        self.notations.push(notation.trim_start().to_owned());
    }

    fn notation(&mut self) -> String {
        let mut notation = String::new();
        for character in NOTATIONS[self.below(NOTATIONS.len())].chars() {
            match (character, self.below(3)) {
                ('N', 0) => notation.push_str(&format!("{}.{}", self.below(40), self.below(10))),
                ('N', _) => notation.push_str(&self.below(600).to_string()),
                _ => notation.push(character),
            }
        }
        notation
    }

    /// `marker` is what the line starts with.
    fn line(&mut self, marker: &str) {
        let first = self.notation();
        self.must_show(format!("{marker}{first}"));
        for _ in 0..self.below(3) {
            self.one_of(&WORDS);
            let bold = if self.below(3) == 0 { "**" } else { "" };
            self.text.push_str(bold);
            self.one_of(&WORDS[..3]);
            let notation = self.notation();
            self.must_show(notation);
            self.one_of(&WORDS[..3]);
            self.text.push_str(bold);
        }
    }

    fn block(&mut self) {
        match self.below(7) {
            0 => self.numbered_list(),
            1 => self.table(),
            2 => {
                for _ in 0..3 {
                    let marker = MARKERS[self.below(MARKERS.len())];
                    self.line(marker);
                    self.text.push('\n');
                }
            }
            3 => {
                self.one_of(&["## ", "### ", "    ", "<div>"]);
                self.line("");
            }
            4 => {
                self.one_of(&["```\n", "```", "~~~\n", "$$\n"]);
                self.line("");
                self.one_of(&["\n```", "\n~~~", "\n$$"]);
            }
            _ => self.line(""),
        }
    }

    /// Its numbers start anywhere, and skip or repeat.
    fn numbered_list(&mut self) {
        let mut number = self.below(120);
        for _ in 0..3 {
            let ending = [". ", ") ", "、"][self.below(3)];
            self.line(&format!("{number}{ending}"));
            self.text.push('\n');
            number += self.below(3);
        }
    }

    /// Some rows have a cell too many.
    fn table(&mut self) {
        self.text.push_str("| 项目 | 结果 |\n|---|:---:|\n");
        for _ in 0..2 {
            for _ in 0..2 + usize::from(self.below(6) == 0) {
                self.text.push_str("| ");
                let notation = self.notation();
                self.must_show(notation);
                self.text.push(' ');
            }
            self.text.push_str("|\n");
        }
        // Without an empty line, the next block could be a row.
        self.text.push('\n');
    }
}
