"""Distributes the token counting of one package among workers."""

from collections.abc import Callable
from functools import partial

from packlint.analysis.package import Package
from packlint.analysis.tokens.call_loads import iter_callees
from packlint.analysis.tokens.load import list_own_reads, prepare_token_counting
from packlint.engine.prefetch import DocumentTask, prefetch_during, prefetch_facts
from packlint.project.document import REFERENCE, Document

_MAX_OVERLAPPED_BYTES = 200_000  # one worker analyses this much in about the time that the tokenizer takes to load


def prefetch_token_loads(package: Package, tokenizer: str, prompt_task: DocumentTask, worker_count: int) -> None:
    """Load `tokenizer`, and warm the content cache for `prompt_task`, which counts the tokens of one prompt."""

    def resolve_flow(prompt: Document) -> None:
        list_own_reads(package, prompt)
        list(iter_callees(package, prompt))

    load_tokenizer = partial(prepare_token_counting, package, package.prompts, tokenizer)
    prefetch_during_tokenizer_load(package, package.prompts, resolve_flow, load_tokenizer, worker_count)
    prefetch_facts(package, lambda document: document.kind == REFERENCE or prompt_task(document), worker_count)


def prefetch_during_tokenizer_load(
    package: Package,
    documents: list[Document],
    task: DocumentTask,
    load_tokenizer: Callable[[], None],
    worker_count: int,
) -> None:
    """Call `load_tokenizer`. Meanwhile one worker runs `task` on the uncached `documents`, unless they are many."""
    uncached_bytes = sum(len(document.raw) for document in documents if not document.has_cached_facts)
    if worker_count > 1 and uncached_bytes <= _MAX_OVERLAPPED_BYTES:
        prefetch_during(package, documents, task, load_tokenizer)
    load_tokenizer()  # does nothing for documents that the worker has cached
