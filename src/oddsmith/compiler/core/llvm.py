"""Writes one LLVM function as text.

Type inference emits each function several times. llvmlite's builder is ten times too slow for that.
"""

import struct
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

BIT, I64, F64, POINTER = "i1", "i64", "double", "ptr"
LIKELY, UNLIKELY = ", !prof !0", ", !prof !1"


class Word(NamedTuple):
    """A register or a literal."""

    type: str
    text: str

    def __str__(self) -> str:
        return f"{self.type} {self.text}"

    @property
    def integer(self) -> int | None:
        """Its value, if it is a literal."""
        return int(self.text) if self.text.lstrip("-").isdigit() else None


Operand = Word | int | float


def literal(value: Operand) -> Word:
    if isinstance(value, Word):
        return value
    if isinstance(value, float):
        return Word(F64, f"0x{struct.pack('>d', value).hex()}")
    return Word(BIT, str(int(value))) if isinstance(value, bool) else Word(I64, str(value))


def zero(word_type: str) -> Word:
    return Word(word_type, {F64: "0.0", POINTER: "null"}.get(word_type, "0"))


def structure(types: Iterable[str]) -> str:
    return f"{{{', '.join(types)}}}"


class Block:
    """A basic block: a label and its instructions."""

    def __init__(self, label: str) -> None:
        self.label = label
        self.lines: list[str | Phi] = []


class Phi:
    """A phi node, whose incoming words can be added after it has been emitted."""

    def __init__(self, word: Word) -> None:
        self.word = word
        self._incoming: list[str] = []

    def add(self, word: Word, block: Block) -> None:
        self._incoming.append(f"[{word.text}, %{block.label}]")

    def __str__(self) -> str:
        return f"{self.word.text} = phi {self.word.type} {', '.join(self._incoming)}"


class Builder:
    """Appends instructions to the block `current`. Python numbers are accepted as literals."""

    def __init__(self, declarations: dict[str, str]) -> None:
        self._declarations = declarations
        self._blocks: list[Block] = []
        self.size = 0  # registers so far
        self.current = self.block()

    def text(self) -> str:
        used = (block for block in self._blocks if block.lines)
        return "\n".join(f"{each.label}:\n" + "\n".join(map(str, each.lines)) for each in used)

    def block(self) -> Block:
        self._blocks.append(block := Block(f"b{len(self._blocks)}"))
        return block

    def emit(self, instruction: str) -> None:
        self.current.lines.append(instruction)

    def assign(self, word_type: str, instruction: str) -> Word:
        self.size += 1
        self.current.lines.append(f"%v{self.size} = {instruction}")
        return Word(word_type, f"%v{self.size}")

    def phi(self, word_type: str) -> Phi:
        self.size += 1
        self.current.lines.append(phi := Phi(Word(word_type, f"%v{self.size}")))
        return phi

    def op(self, name: str, left: Operand, right: Operand) -> Word:
        left = literal(left)
        return self.assign(left.type, f"{name} {left}, {literal(right).text}")

    def compare(self, predicate: str, left: Operand, right: Operand) -> Word:
        left = literal(left)
        name = "fcmp" if left.type == F64 else "icmp"
        return self.assign(BIT, f"{name} {predicate} {left}, {literal(right).text}")

    def negate(self, bit: Word) -> Word:
        return self.op("xor", bit, True)

    def select(self, condition: Word, chosen: Operand, otherwise: Operand) -> Word:
        chosen = literal(chosen)
        return self.assign(chosen.type, f"select {condition}, {chosen}, {literal(otherwise)}")

    def cast(self, name: str, word: Word, word_type: str) -> Word:
        if word.type == word_type:
            return word
        return self.assign(word_type, f"{name} {word} to {word_type}")

    def offset(self, address: Word, count: Operand, unit: str = I64) -> Word:
        if count == 0:
            return address
        return self.assign(POINTER, f"getelementptr inbounds {unit}, {address}, {literal(count)}")

    def extract(self, aggregate: Word, index: int, word_type: str) -> Word:
        return self.assign(word_type, f"extractvalue {aggregate}, {index}")

    def invoke(self, name: str, result: str, words: Iterable[Operand], options: str = "") -> Word:
        call = f"call {result} @{name}({', '.join(str(literal(each)) for each in words)}){options}"
        if result != "void":
            return self.assign(result, call)
        self.emit(call)
        return Word(result, "")

    def native(self, name: str, result: str, *words: Operand) -> Word:
        """Call an LLVM intrinsic, or a function of the C library just as Python does."""
        if name not in self._declarations:
            types = ", ".join(literal(each).type for each in words)
            # LLVM's rewrites of the C library's functions can change the last bit.
            options = "" if name.startswith("llvm.") else " nobuiltin nounwind memory(none)"
            self._declarations[name] = f"declare {result} @{name}({types}){options}"
        return self.invoke(name, result, words)

    def copy_words(self, target: Word, source: Word, count: Operand) -> None:
        """Copy `count` words. The source and the target may overlap."""
        size = self.op("shl", count, 3)
        self.native("llvm.memmove.p0.p0.i64", "void", target, source, size, False)

    def clear_bytes(self, target: Word, count: Operand) -> None:
        self.native("llvm.memset.p0.i64", "void", target, Word("i8", "0"), count, False)

    def assume(self, condition: Word) -> None:
        self.native("llvm.assume", "void", condition)

    def jump(self, block: Block, options: str = "") -> None:
        self.emit(f"br label %{block.label}{options}")

    def branch(self, condition: Word, yes: Block, no: Block, weights: str = "") -> None:
        self.emit(f"br {condition}, label %{yes.label}, label %{no.label}{weights}")

    def switch(self, word: Word, arms: Sequence[Iterable[int]]) -> list[Block]:
        """Emit a switch, and return a block for each arm. The last arm is also the default."""
        blocks = [self.block() for _ in arms]
        cases = " ".join(
            f"{word.type} {each}, label %{block.label}"
            for arm, block in zip(arms[:-1], blocks, strict=False)
            for each in arm
        )
        self.emit(f"switch {word}, label %{blocks[-1].label} [{cases}]")
        return blocks

    @contextmanager
    def when(self, condition: Word, weights: str = "") -> Iterator[None]:
        inside, after = self.block(), self.block()
        self.branch(condition, inside, after, weights)
        self.current = inside
        yield
        self.jump(after)
        self.current = after
