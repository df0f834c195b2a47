package programs

import "testing"

func TestOnlyReads(t *testing.T) {
	for _, test := range []struct {
		name            string
		lang            language
		reads, mayWrite []string
	}{
		{"python", pythonLanguage, []string{
			`import os.path as p, json; print(p.exists("a"), json.loads("1"))`,
			`from os.path import exists; print(exists("a"))`,
			"import tomllib\na, b = tomllib.load(open('a', 'rb')), 1 # it's fine",
			`print([l for l in open("a", errors="ignore") if not (l == "os.remove(x)")])`,
		}, []string{
			`import shutil`, `import json, tool`, `from os import *`, `from os import (remove)`, `from . import load`,
			`from tool.json import load`, `import json; json.codecs`, `__import__("os")`, `print = exec`,
			`open("a", mode="w")`, `open("a", "r+")`, `open("a", "r" "+")`, `open(*["a", "w"])`, `open("a", **k)`,
			"open(\n*a)", `Path("a").open("w")`, "(os.\nremove)", `[f][0]("a")`, `wipe("a")`, `print(rf"{eval}")`,
			`print(f"{x:{os.remove}}")`, `print(f"{x:#x}{eval}")`, `print(f"{"}" and eval}")`, "# \reval", "ｅval",
		}},
		{"node", nodeLanguage, []string{
			`process.stdout.write(require("fs").readFileSync(process.argv[1]))`,
			`const path = require("path"), fs = require("fs"); if (fs.existsSync(path.join("a"))) process.exit(1)`,
			`require("./package.json").files.map(f => console.log(f, "fs.rmSync"))`,
			"const fs = require('fs');\nfs.existsSync('a')", "const fs = require('fs')\n\nfs.existsSync('a')",
		}, []string{
			`require("./tool.js")`, `require("child_process")`, `require(name)`, `[].map(require)`, `wipe("a")`,
			`const f = require("fs");`, `const {rmSync: log} = require("fs");`, `const {...log} = require("fs");`,
			`const {rmSync: log} = fs`, `log = fs["rmSync"]`, `x = fs = require("fs");`, `log = {...child_process}`,
			"const fs = require('fs')\n.rmSync", "`${fs.rmSync}`", "log`a`", `x?.("a")`, `/'/; fs.rmSync; /'/`,
			`log = process.binding`, `log = log.constructor`, `import("fs")`, "<!-- `\nfs.rmSync\n<!-- `",
			"const fs = require('fs')\n \n.rmSync", "wipe\n\n('a')",
		}},
	} {
		for _, code := range test.reads {
			if !test.lang.onlyReads(code) {
				t.Errorf("%s: %q only reads", test.name, code)
			}
		}
		for _, code := range test.mayWrite {
			if test.lang.onlyReads(code) {
				t.Errorf("%s: %q may write", test.name, code)
			}
		}
	}
}
