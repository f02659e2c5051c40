import subprocess

from manikin.web.shell import typed

WORDS = ["synth", "my file.csv", "--target", 'it\'s $HOME; `id` "x" *\n', "-o", "a,b"]


def test_a_shell_gets_back_the_very_words(program):
    script = f"manikin() {{ printf '%s\\0' \"$@\"; }}; {typed(WORDS, powershell=False)}"
    printed = subprocess.run([program("bash"), "-c", script], capture_output=True, text=True).stdout
    assert printed.split("\0")[:-1] == WORDS


def test_powershell_gets_every_sort_of_quote_doubled():
    words = ["out/a.csv", "--key-file", "a,b", "$x's \u2019", "@a"]
    expected = "manikin out/a.csv --key-file 'a,b' '$x''s \u2019\u2019' '@a'"
    assert typed(words, powershell=True) == expected
