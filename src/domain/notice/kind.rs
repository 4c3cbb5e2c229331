//! A notice of any kind, and the macro that declares kinds with their words.

use std::any::Any;
use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::setting::Setting;
use super::wording::{Fact, Wording, Words};

/// An enum of things that can be said. [`kinds!`] implements this.
pub trait Kind: Words + Any + fmt::Debug + Send + Sync {
    /// The name of the variant.
    fn name(&self) -> &str;

    /// The setting that the user has to change, where one is to blame.
    fn setting(&self) -> Option<Setting> {
        None
    }
}

/// One thing that a user is told, of whatever kind. In JSON it is its English sentence.
#[derive(Debug, Clone)]
pub struct Notice(Arc<dyn Kind>);

impl<K: Kind> From<K> for Notice {
    fn from(kind: K) -> Self {
        Self(Arc::new(kind))
    }
}

impl Notice {
    pub fn name(&self) -> &str {
        self.0.name()
    }

    pub fn setting(&self) -> Option<Setting> {
        self.0.setting()
    }

    /// Its kind and facts, if it is one of `K`.
    pub fn as_kind<K: Kind>(&self) -> Option<&K> {
        let any: &dyn Any = &*self.0;
        any.downcast_ref()
    }
}

impl Words for Notice {
    fn write(&self, wording: Wording, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}", Fact::unnamed(&*self.0, wording))
    }

    fn is_shareable(&self, fact: &str) -> bool {
        self.0.is_shareable(fact)
    }
}

/// Two notices are equal if they say the same, so that one that was read back equals the one that was stored.
impl PartialEq for Notice {
    fn eq(&self, other: &Self) -> bool {
        self.english() == other.english()
    }
}

impl Serialize for Notice {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.english())
    }
}

impl<'de> Deserialize<'de> for Notice {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Verbatim(String::deserialize(deserializer)?).into())
    }
}

/// Text that is not ours to translate: a name, a provider's or a library's words, or a sentence read from a file.
#[derive(Debug, Clone)]
pub struct Verbatim(pub String);

impl Words for Verbatim {
    fn write(&self, _: Wording, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.0)
    }
}

impl Kind for Verbatim {
    fn name(&self) -> &str {
        "Verbatim"
    }
}

/// Declares an enum of notices, each with its facts and its English and Chinese words.
///
/// ```text
/// kinds! {
///     pub enum PlanRefusal {
///         NeedsAJudge { task: String } => {
///             settings: [Judge],
///             en: "{task} needs a judge: add {Judge}",
///             zh: "{task} 需要评审模型：请添加 {Judge}",
///         }
///     }
/// }
/// ```
///
/// The words are format strings, so the compiler refuses a language that leaves out a fact. `settings` is optional: it
/// lists the settings that the words name, and the first is the one to blame. Where the advice makes sense only on the
/// command line, a last entry `service: { settings: […], en: …, zh: …, },` gives the words for the API and the pages.
/// Where a count can be 1, `en_if_one: (count, "…"),` after `en` gives the English words in the singular.
macro_rules! kinds {
    (
        $(#[$enum_attribute:meta])*
        $visibility:vis enum $enum:ident {$(
            $(#[$attribute:meta])*
            $kind:ident $({ $($fact:ident: $type:ty),* $(,)? })? => {
                $(settings: [$blamed:ident $(, $setting:ident)*],)?
                en: $english:literal,
                $(en_if_one: $singular:tt,)?
                zh: $chinese:literal,
                $(service: $service:tt,)?
            }
        )*}
    ) => {
        $(#[$enum_attribute])*
        #[derive(Debug, Clone)]
        $visibility enum $enum {$(
            $(#[$attribute])*
            $kind $({ $($fact: $type),* })?,
        )*}

        impl $crate::domain::notice::Words for $enum {
            fn write(
                &self,
                wording: $crate::domain::notice::Wording,
                out: &mut std::fmt::Formatter,
            ) -> std::fmt::Result {
                match self {$(
                    Self::$kind { $($($fact),*)? } => $crate::domain::notice::sentence!(
                        out, wording, [$($($fact),*)?],
                        { $(settings: [$blamed $(, $setting)*],)? en: $english, $(en_if_one: $singular,)? zh: $chinese, }
                        $($service)?
                    ),
                )*}
            }

            fn is_shareable(&self, _: &str) -> bool {
                true
            }
        }

        impl $crate::domain::notice::Kind for $enum {
            fn name(&self) -> &str {
                match self {$(Self::$kind { .. } => stringify!($kind),)*}
            }

            fn setting(&self) -> Option<$crate::domain::notice::Setting> {
                match self {$(
                    Self::$kind { .. } => None$(.or(Some($crate::domain::notice::Setting::$blamed)))?,
                )*}
            }
        }
    };
}

/// Writes one kind of [`kinds!`] in the wording's language.
macro_rules! sentence {
    ($out:ident, $wording:ident, $facts:tt, $command_line:tt $service:tt) => {
        match $wording.front_end {
            $crate::domain::notice::FrontEnd::CommandLine => {
                $crate::domain::notice::sentence!($out, $wording, $facts, $command_line)
            }
            _ => $crate::domain::notice::sentence!($out, $wording, $facts, $service),
        }
    };
    (
        $out:ident, $wording:ident, $facts:tt,
        {
            $(settings: $settings:tt,)?
            en: $english:literal, en_if_one: ($count:ident, $singular:literal), zh: $chinese:literal,
        }
    ) => {
        if *$count == 1 {
            $crate::domain::notice::sentence!(
                $out, $wording, $facts, { $(settings: $settings,)? en: $singular, zh: $chinese, }
            )
        } else {
            $crate::domain::notice::sentence!(
                $out, $wording, $facts, { $(settings: $settings,)? en: $english, zh: $chinese, }
            )
        }
    };
    (
        $out:ident, $wording:ident, [$($fact:ident),*],
        { $(settings: [$($setting:ident),*],)? en: $english:literal, zh: $chinese:literal, }
    ) => {{
        #[allow(unused_imports, reason = "some kinds have no facts")]
        use $crate::domain::notice::{Fact, Language, Worded};
        match $wording.language {
            Language::English => write!(
                $out, $english
                $(, $fact = Fact { name: stringify!($fact), value: $fact, wording: $wording })*
                $($(, $setting = Worded(&$crate::domain::notice::Setting::$setting, $wording))*)?
            ),
            Language::Chinese => write!(
                $out, $chinese
                $(, $fact = Fact { name: stringify!($fact), value: $fact, wording: $wording })*
                $($(, $setting = Worded(&$crate::domain::notice::Setting::$setting, $wording))*)?
            ),
        }
    }};
}

pub(crate) use kinds;
pub(crate) use sentence;
