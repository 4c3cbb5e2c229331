//! What a user is told about batches.

use std::path::PathBuf;

use crate::client::provider::RequestProblem;
use crate::client::stop::StopReason;
use crate::domain::notice::{Notice, kinds};

pub fn blocked(cause: impl Into<Notice>) -> StopReason {
    StopReason::Blocked(cause.into())
}

kinds! {
    pub enum BatchRefusal {
        NoBatchApi { endpoint: String, problem: RequestProblem } => {
            settings: [Batch],
            en: "[endpoints.{endpoint}] has no Batch API ({problem}). Leave out {Batch}, or set `batch = false` there \
                 to call its models live while the others go in batches",
            zh: "[endpoints.{endpoint}] 没有批量接口（{problem}）。请去掉 {Batch}；或在该端点中设置 `batch = false`，\
                 让它的模型实时调用，其余模型仍走批量",
        }
        CannotCheck { endpoint: String, problem: RequestProblem } => {
            en: "cannot ask [endpoints.{endpoint}] for its batches: {problem}. Check its address, and that its key \
                 may use the Batch API",
            zh: "无法向 [endpoints.{endpoint}] 查询批次：{problem}。请检查其地址，并确认密钥有权使用批量接口",
        }
        LinesAreDamaged { path: PathBuf, file: PathBuf } => {
            en: "{path} is missing or damaged, so its batch's results cannot be joined to their calls. Restore it, or \
                 delete {file} to send and pay for those calls again",
            zh: "{path} 缺失或已损坏，该批次的结果无法对应到调用。请恢复它；或删除 {file}，这些调用将重新发送并再次计费",
        }
    }
}

kinds! {
    pub enum BatchStop {
        CannotSubmit { model: String, problem: RequestProblem } => {
            en: "a batch for {model} could not be submitted: {problem}",
            zh: "无法提交 {model} 的批次：{problem}",
        }
        Rejected { model: String, problem: RequestProblem } => {
            en: "the provider turned down a batch for {model}: {problem}. Check that it offers this model in batches, \
                 and the account's credit and limits",
            zh: "服务商拒绝了 {model} 的批次：{problem}。请确认该模型支持批量调用，并检查账户的余额和限额",
        }
        MayHaveBeenCreated { model: String, problem: RequestProblem, file: PathBuf } => {
            en: "a batch for {model} may have been created, and the provider's list of batches cannot be read: \
                 {problem}. If its console shows no such batch, delete {file} to have the calls sent again",
            zh: "{model} 的一个批次可能已经创建，但无法读取服务商的批次列表：{problem}。\
                 若服务商的控制台中没有该批次，可删除 {file}，这些调用将重新发送",
        }
        OutOfReach { id: String, model: String, problem: RequestProblem, file: PathBuf } => {
            en: "batch {id} for {model} cannot be fetched: {problem}. Check the network, and that the key is of the \
                 account that submitted it. If it is gone for good, delete {file} to send and pay for its calls again",
            zh: "无法获取 {model} 的批次 {id}：{problem}。请检查网络，并确认密钥属于提交该批次的账户。\
                 若批次已无法找回，可删除 {file}，其中的调用将重新发送并再次计费",
        }
        ResultsCannotBeRead { id: String, model: String, lines: usize, file: PathBuf } => {
            en: "batch {id} for {model} has ended, but its download is damaged and lacks some results ({lines}). They \
                 stay with the provider, and their price is not yet in this run's cost. Check the network and any \
                 gateway. If they are gone for good, delete {file} to send and pay for those calls again",
            zh: "{model} 的批次 {id} 已结束，但下载的内容已损坏，缺少 {lines} 条结果。它们仍保存在服务商处，其费用尚未计入\
                 本次评测。请检查网络和网关。若结果已无法找回，可删除 {file}，这些调用将重新发送并再次计费",
        }
        WaveIsOverTheBudget { calls: usize, needed: f64 } => {
            settings: [Budget],
            en: "the budget covers too few of the next wave's calls ({calls}) to be worth a batch; a {Budget} of \
                 {needed:.2} would cover their worst case",
            zh: "预算只够下一轮 {calls} 次调用中的一小部分，不值得为此等待一个批次；把 {Budget} 设为 {needed:.2} \
                 即可覆盖这一轮的最坏情况",
        }
        NotJournalled { id: String } => {
            en: "the results of batch {id} could not be written to the journal, and stay with the provider",
            zh: "批次 {id} 的结果未能写入调用记录，仍保存在服务商处",
        }
        StillCancelling { model: String } => {
            en: "a batch for {model} has not ended within deadline_s of being cancelled; resuming the run collects it",
            zh: "{model} 的一个批次在取消后的 deadline_s 内仍未结束；继续此评测即可取回其结果",
        }
    }
}

kinds! {
    pub enum BatchWarning {
        FileIsLeft { file: String, model: String, problem: RequestProblem } => {
            en: "the file {file}, which holds case text, could not be deleted at {model}'s provider: {problem}. \
                 Delete it in the provider's console",
            zh: "含有病例文本的文件 {file} 未能从 {model} 的服务商处删除：{problem}。请在服务商的控制台中删除",
        }
        ResultsStayAtAnAddress { model: String, host: String } => {
            en: "{model}'s batch results came from a download address at {host}, where they cannot be deleted. They \
                 stay there as long as the provider keeps them",
            zh: "{model} 的批量结果取自 {host} 上的下载地址，无法从那里删除，将保留到服务商清除为止",
        }
        ResultsAreLost { id: String, lines: usize } => {
            en: "the results of batch {id} lack or garble some that the provider may have billed ({lines}). Those \
                 calls are asked again, and the cost shown lacks their first bill. A budget counts each line \
                 without a result at its worst case",
            zh: "批次 {id} 的结果中有 {lines} 条缺失或无法读取，服务商可能已对其计费。这些调用将重新发送；\
                 显示的费用不含第一次计费，预算则把没有结果的每一行按最坏情况计入",
        }
        CollectedPastTheBudget { id: String, spent: f64, budget: f64 } => {
            en: "batch {id} had been sent already, and takes the spending to {spent:.4}, past the budget of {budget}",
            zh: "批次 {id} 此前已经发出，取回后花费达到 {spent:.4}，超出了 {budget} 的预算",
        }
        NeverListed { model: String, name: String } => {
            en: "the creation of a batch for {model} got no reply, and the provider does not list it, so it is taken \
                 not to exist. If the provider's console shows a further batch of {name}.jsonl, cancel it there",
            zh: "{model} 的一个批次在创建时没有得到回复，服务商的列表中也没有它，因此按未创建处理。\
                 若服务商的控制台中出现多余的 {name}.jsonl 批次，请在那里取消",
        }
        NotCancelled { id: String, problem: RequestProblem } => {
            en: "the provider did not cancel batch {id}: {problem}",
            zh: "服务商没有取消批次 {id}：{problem}",
        }
    }
}

kinds! {
    pub enum BatchNews {
        Submitted { id: String, model: String, lines: usize } => {
            en: "Batch {id} submitted: {lines} calls to {model}.",
            en_if_one: (lines, "Batch {id} submitted: {lines} call to {model}."),
            zh: "已提交批次 {id}：对 {model} 的 {lines} 次调用。",
        }
        Running { id: String, model: String, state: String, finished: u64, lines: usize } => {
            en: "Waiting for batch {id} of {model} ({state}): {finished} of {lines} done.",
            zh: "正在等待 {model} 的批次 {id}（{state}）：共 {lines} 次调用，已完成 {finished} 次。",
        }
        Ended { id: String, model: String, replies: usize, lines: usize, failed: usize, again: usize } => {
            en: "Batch {id} of {model} has ended: {replies} of {lines} answered, {failed} failed for good, {again} \
                 still to be asked.",
            zh: "{model} 的批次 {id} 已结束：共 {lines} 次调用，{replies} 次得到回复，{failed} 次最终失败，\
                 {again} 次有待重新发送。",
        }
        Searching { model: String } => {
            en: "Making sure that the last batch for {model} was not created, before its calls are sent again.",
            zh: "正在确认 {model} 的上一个批次确实没有创建，之后才会重新发送其中的调用。",
        }
        HeldBackByTheBudget { sent: usize, wanted: usize, needed: f64 } => {
            settings: [Budget],
            en: "The budget covers the worst case of only {sent} of this wave's {wanted} calls. The rest wait; a \
                 {Budget} of {needed:.2} would cover all.",
            zh: "按最坏情况计算，预算只够本轮 {wanted} 次调用中的 {sent} 次，其余的留待以后；把 {Budget} 设为 \
                 {needed:.2} 即可全部覆盖。",
        }
        QueueIsFull { model: String, lines: usize } => {
            en: "The provider's queue is too full for {model}'s batch. The most calls in its waves are now {lines}.",
            zh: "服务商的队列容不下 {model} 的批次，此后它每轮最多发送 {lines} 次调用。",
        }
        StopsAfterTheOthers { reason: Notice } => {
            en: "The run will stop once the wave's other batches are in: {reason}.",
            zh: "本轮其他批次取回后，评测将停止：{reason}。",
        }
    }
}

kinds! {
    pub enum LineFailure {
        TooLarge { bytes: usize, most: usize } => {
            en: "the request has {bytes} bytes, and a batch takes none above {most}",
            zh: "请求有 {bytes} 字节，而批次中的单个请求不能超过 {most} 字节",
        }
    }
}
