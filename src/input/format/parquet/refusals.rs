//! Why a Parquet file is not read.

use crate::domain::notice::kinds;

pub const DAMAGED: ParquetRefusal = ParquetRefusal::Damaged;

kinds! {
    pub enum ParquetRefusal {
        Damaged => {
            en: "it is a damaged or incomplete Parquet file; download or export it again",
            zh: "这个 Parquet 文件已损坏或不完整；请重新下载或导出",
        }
        FooterTooLarge { mebibytes: usize } => {
            en: "its footer is larger than {mebibytes} MiB; export it again with pyarrow's defaults, or as JSON Lines",
            zh: "它的文件尾超过 {mebibytes} MiB；请用 pyarrow 的默认设置重新导出，或导出为 JSON Lines",
        }
        NestsTooDeep { levels: usize } => {
            en: "it nests deeper than {levels} levels; leave that column out",
            zh: "它的嵌套超过 {levels} 层；请去掉该列",
        }
        TooManyColumns { most: usize } => {
            en: "it has more than {most} columns; leave some out",
            zh: "它的列超过 {most} 个；请去掉一些",
        }
        OtherCompression { column: String } => {
            en: "`{column}` is not compressed with snappy, zstd or gzip; export it again with pyarrow's defaults, or \
                 as JSON Lines",
            zh: "`{column}` 的压缩方式不是 snappy、zstd 或 gzip；请用 pyarrow 的默认设置重新导出，或导出为 JSON Lines",
        }
        DeltaEncodedText { column: String } => {
            en: "`{column}` holds delta-encoded text, which is not read; export it again with pyarrow's defaults, or \
                 as JSON Lines",
            zh: "`{column}` 是增量编码的文本，无法读取；请用 pyarrow 的默认设置重新导出，或导出为 JSON Lines",
        }
        NoSuchClass { position: i64, classes: usize } => {
            en: "it is {position}, but has only {classes} classes; mend the row",
            zh: "它的值是 {position}，但类别只有 {classes} 个；请修正该行",
        }
        NoThread => {
            en: "no thread could be started to check it",
            zh: "无法启动用于检查它的线程",
        }
    }
}
