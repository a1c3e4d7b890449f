"""The options that show and install the shell's completion of commands."""

import os
from pathlib import Path

import click

from app.cli.terminal import note, write

# Where each shell's script goes, and the file that must load it if the shell does not by itself.
_PLACES = {
    "bash": (".bash_completions/gramsmith.sh", ".bashrc"),
    "zsh": (".zfunc/_gramsmith", ".zshrc"),
    "fish": (".config/fish/completions/gramsmith.fish", None),
}
_ZSH_SETUP = "(( $+functions[compdef] )) || { autoload -Uz compinit; compinit }\n"


def _show(context: click.Context, _: click.Parameter, wanted: bool) -> None:
    if wanted and not context.resilient_parsing:
        write([_script(context.command, _shell()).encode()])
        context.exit()


def _install(context: click.Context, _: click.Parameter, wanted: bool) -> None:
    if not wanted or context.resilient_parsing:
        return
    place, loader = _PLACES[shell := _shell()]
    (script := Path.home() / place).parent.mkdir(parents=True, exist_ok=True)
    script.write_text(_script(context.command, shell))
    if loader:
        with (Path.home() / loader).open("a+b") as file:
            file.seek(0)
            if place.encode() not in file.read():
                file.write(f"\n{_ZSH_SETUP if shell == 'zsh' else ''}source ~/{place}\n".encode())
    note(f"Wrote {script}. Completion works in each new {shell}.")
    context.exit()


def _shell() -> str:
    if (shell := Path(os.environ.get("SHELL", "")).name) not in _PLACES:
        raise click.UsageError(f"SHELL must name one of {', '.join(_PLACES)}")
    return shell


def _script(command: click.Command, shell: str) -> str:
    from click.shell_completion import BashComplete, FishComplete, ZshComplete

    kind = {"bash": BashComplete, "zsh": ZshComplete, "fish": FishComplete}[shell]
    return kind(command, {}, "gramsmith", "_GRAMSMITH_COMPLETE").source()


OPTIONS = [
    click.Option([name], is_flag=True, expose_value=False, callback=callback, help=help)
    for name, callback, help in (
        ("--install-completion", _install, "Install completion for the shell that SHELL names."),
        ("--show-completion", _show, "Print the script that --install-completion installs."),
    )
]
