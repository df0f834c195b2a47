package programs

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	sh "github.com/wtguard/wtguard/shellparse"
)

func TestParse(t *testing.T) {
	const options = "-a,--all -o,--output=write -i,--in-place? --pair== -name= --out-of-line"
	for _, tt := range []struct{ modes, args, want string }{
		{"", "-ab x --all", "-a= -b= -a= | x"},
		{"", "-aofile -o file --output=file --outp file", "-a= -o=file -o=file -o=file -o=file |"},
		{"", "-i x -i.bak --in-place=.orig", "-i= -i=.bak -i=.orig | x"},
		{"", "--pair k v x", "--pair=v | x"},
		{"", "-name x -name=y", "-name=x -name=y |"},
		{"", "- -- -a", "| - -a"},
		{"", "-o", "-o= |"},
		{"", "-o -- x", "-o=-- | x"},
		{"ordered ", "-a x -o y", "-a= | x -o y"},
		{"exact ", "--outp x -o=y", "--outp= -o=y | x"},
	} {
		var args []sh.Arg
		for word := range strings.FieldsSeq(tt.args) {
			args = append(args, sh.Arg{Word: sh.Word(word)})
		}
		parsed := spec(tt.modes + options).parse(args)
		var got string
		for _, o := range parsed.options {
			got += fmt.Sprintf("%s=%s ", o.name, o.value.Word)
		}
		if got = strings.TrimSpace(got + "| " + joined(parsed.operands, " ").Word.String()); got != tt.want {
			t.Errorf("%s%s: got %q, want %q", tt.modes, tt.args, got, tt.want)
		}
	}
}

var tables = map[string]func(string) entry{"tool": tool, "reader": reader, "writer": writer, "pure": pure, "wrapper": wrapper}

// tableEntries reads the names of all programs from the tables' source.
func tableEntries(t testing.TB) map[string]entry {
	t.Helper()
	files, err := filepath.Glob("*.go")
	if err != nil {
		t.Fatal(err)
	}
	entries := map[string]entry{}
	for _, name := range files {
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		for _, decl := range file.Decls {
			fn, ok := decl.(*ast.FuncDecl)
			if !ok || tables[fn.Name.Name] == nil {
				continue
			}
			for _, clause := range fn.Body.List[0].(*ast.SwitchStmt).Body.List {
				for _, label := range clause.(*ast.CaseClause).List {
					program, _ := strconv.Unquote(label.(*ast.BasicLit).Value)
					if _, twice := entries[program]; twice || canonical(program) != program {
						t.Errorf("an entry for %s can never be reached", program)
					}
					entries[program] = tables[fn.Name.Name](program)
				}
			}
		}
	}
	return entries
}

// specs returns the spec of each program, also where its model does the parsing.
func specs(t *testing.T) map[string]spec {
	all := map[string]spec{}
	for name, e := range tableEntries(t) {
		all[name] = e.options
	}
	all["tar"], all["env"], all["fd"] = tarOptions, envOptions, fdOptions
	return all
}

func TestSpecsAreWellFormed(t *testing.T) {
	item := regexp.MustCompile(`^(ordered|exact|(-[^,=?! ]+,?)+(=*|\?)(read|write|into|dir|run)?!?)$`)
	for program, options := range specs(t) {
		var names []string
		for field := range strings.FieldsSeq(string(options)) {
			if !item.MatchString(field) {
				t.Errorf("%s: malformed item %q", program, field)
			}
			for name := range strings.SplitSeq(field[:namesEnd(field)], ",") {
				if slices.Contains(names, name) {
					t.Errorf("%s: %s is listed twice", program, name)
				}
				names = append(names, name)
			}
		}
	}
}

// A flag that is taken for an abbreviation of another option would swallow an
// operand, and so hide it.
func TestNoFlagInTheManualPassesForAnother(t *testing.T) {
	const programs = "cp mv rm ln mkdir touch tee install truncate chmod chown shred sort uniq split csplit shuf sed grep " +
		"diff sdiff patch gzip xz xargs env timeout nice stdbuf mktemp realpath readlink date head tail ls du file " +
		"tar wget curl rsync cut paste nl stat wc base64 make"
	flag := regexp.MustCompile(`(?m)^\s*(?:-\w,\s+)?(--[a-z0-9][a-z0-9-]+)(?:$|\s\s)`)
	all, checked := specs(t), 0
	for program := range strings.FieldsSeq(programs) {
		args := []string{"--help"}
		if program == "curl" {
			args = append(args, "all")
		}
		help, err := exec.Command(program, args...).Output()
		if err != nil {
			continue // It is not installed, or not GNU's.
		}
		for _, m := range flag.FindAllStringSubmatch(string(help), -1) {
			checked++
			if def := all[program].lookup(m[1]); def.listed && !isListed(all[program], m[1]) {
				t.Errorf("%s %s is taken for %s", program, m[1], def.name)
			}
		}
	}
	if checked == 0 {
		t.Skip("no program here prints a list of long options")
	}
}

func isListed(s spec, name string) bool { return ("exact " + s).lookup(name).listed }

// oddArguments are what breaks a careless model.
var oddArguments = []string{
	`''`, `-`, `--`, `-x`, `-i`, `-e`, `-c`, `-m`, `-S`, `-I`, `-n`, `-t`, `-C`, `-exec`, `{}`, `+`, `:::`, `=`, `./`, `..`,
	`run`, `exec`, `clone`, `a`, `$unknown`, `"-$unknown"`, `"--$unknown"`, `$(find .)`,
}

// A panic fails the test.
func TestEveryEntrySurvivesOddArguments(t *testing.T) {
	dir := newTree(t)
	for program := range tableEntries(t) {
		trace(dir, program)
		for i, a := range oddArguments {
			trace(dir, program+" "+a)
			for _, b := range []string{oddArguments[(i*7+3)%len(oddArguments)], "a"} {
				trace(dir, program+" "+a+" "+b+"; "+program+" "+b+" "+a+" "+a)
			}
		}
	}
}

func FuzzRun(f *testing.F) {
	dir := newTree(f)
	var names []string
	for name := range tableEntries(f) {
		names = append(names, name)
	}
	slices.Sort(names)
	f.Add(uint16(0), strings.Join(oddArguments, " "))
	for i, name := range names {
		f.Add(uint16(i), strings.NewReplacer("=", " a", "?", "", ",", " ", "!", "").Replace(string(tableOptions(name)))+" a b")
	}
	f.Fuzz(func(_ *testing.T, program uint16, args string) {
		trace(dir, names[int(program)%len(names)]+" "+args)
	})
}

func tableOptions(name string) spec {
	return tool(name).or(reader(name)).or(writer(name)).or(pure(name)).or(wrapper(name)).options
}
