"""Finds the commands and options that a page names and the program lacks, without running any."""

import re

PROGRAM = "fipa-negotiation "


def every_command(command, path=()):
    """The options of each command and group, by the words that name it."""
    table = {path: {"--help"} | {name for param in command.params for name in param.opts + param.secondary_opts}}
    for name, below in getattr(command, "commands", {}).items():
        table |= every_command(below, (*path, name))
    return table


def faults(page, commands):
    """In code blocks, and in prose, where a command may lack the program's name and an option its command."""
    code = "".join(re.findall(r"```(?:sh|text)\n(.*?)```", page, re.DOTALL)).replace("\\\n", " ")
    lines = re.findall(rf"{PROGRAM}[a-z-][^\n|)]*", _unquoted(code))
    spans = re.findall(r"`([^`\n]+)`", re.sub(r"```.*?```", "", page, flags=re.DOTALL))
    for line in lines + [_unquoted(span) for span in spans]:
        if line.startswith("--"):
            yield from (name for name in _options(line) if not any(name in known for known in commands.values()))
        elif line.startswith(PROGRAM) or tuple(line.split()[:1]) in commands:
            yield from _faults_of(line.removeprefix(PROGRAM), commands)


def _unquoted(text):
    """Without comments, or what is in quotes, such as another program's command line."""
    return re.sub(r"""(["']).*?\1| #.*""", " QUOTED ", text)


def _options(line):
    return re.findall(r"(?<![\w-])--[a-z][\w-]*", line)


def _faults_of(line, commands):
    words = line.split()
    path = max((path for path in commands if tuple(words[: len(path)]) == path), key=len)
    meant, word = [path], "".join(words[len(path) : len(path) + 1])
    if re.match("[a-z]", word) and any(other[:-1] == path for other in commands if other):
        meant = [(*path, name) for name in word.split("\\|")]  # A table may list a group's commands as a\|b.
    yield from (" ".join(one) for one in meant if one not in commands)
    known = {name for one in meant for name in commands.get(one, ())}
    yield from (" ".join((*path, name)) for name in _options(line) if name not in known)
