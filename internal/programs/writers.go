package programs

import (
	"strings"

	sh "github.com/wtguard/wtguard/shellparse"
)

// placeOptions are those that cp, mv, ln and install share.
const placeOptions = "-t,--target-directory= -T,--no-target-directory -S,--suffix= -b --backup? -v,--verbose " +
	"-f,--force --strip-trailing-slashes "

// writer is the table of programs that write, but only where their arguments say.
//
// The specs of rm, mkdir, cp, mv and ln leave out the options that can keep the
// program from acting: see [call.takesEffect].
func writer(name string) entry {
	switch name {
	case "rm", "unlink":
		return entry{"-r,-R,--recursive -f,--force -d,--dir -v,--verbose --one-file-system --no-preserve-root", rm}
	case "trash", "trash-put", "rimraf":
		return entry{"", writes(sh.Replace, sh.Tree)}
	case "rmdir":
		return entry{"-p,--parents -v,--verbose --ignore-fail-on-non-empty", rmdir}
	case "mkdir":
		return entry{"-p,--parents -m,--mode= -v,--verbose", mkdir}
	case "touch":
		return entry{"-a -m -d,--date= -t= -A= --time= -r,--reference=read", touch}
	case "mkfifo":
		return entry{"-m,--mode=", writes(sh.Write, sh.Single)}
	case "truncate":
		return entry{"-s,--size= -r,--reference=read", writes(sh.Write, sh.Single)}
	case "fallocate":
		return entry{"-l,--length= -o,--offset=", writes(sh.Write, sh.Single)}
	case "dos2unix", "unix2dos":
		return entry{"", writes(sh.Write, sh.Single)}
	case "shred":
		return entry{"-n,--iterations= -s,--size= --random-source=read -u --remove?", shred}
	case "chmod", "chown", "chgrp", "chflags", "chattr":
		return entry{"-R,--recursive -v,--verbose -c,--changes -f,--silent,--quiet -h,--no-dereference " +
			"-H -L -P --from= --reference=read", chmod}
	case "setfacl":
		return entry{"-R,--recursive -L,--logical -m,--modify= -x,--remove= --set= -M,--modify-file=read " +
			"-X,--remove-file=read --set-file=read --restore=!", setfacl}
	case "tee", "sponge":
		return entry{"-a,--append -i,--ignore-interrupts -p", tee}
	case "dd":
		return entry{"", dd}
	case "split":
		return entry{"-a,--suffix-length= --additional-suffix= -b,--bytes= -C,--line-bytes= -l,--lines= " +
			"-n,--number= -t,--separator= -p= --filter=run", split}
	case "csplit":
		return entry{"-f,--prefix= -b,--suffix-format= -n,--digits=", csplit}
	case "cp":
		return entry{placeOptions + "-r,-R,--recursive -a,--archive -l,--link -s,--symbolic-link -L,--dereference -H " +
			"-P,-d,--no-dereference -p --preserve? --no-preserve= --parents --sparse= --reflink? -c -x " +
			"--remove-destination", cp}
	case "install":
		return entry{placeOptions + "-d,--directory -D -m,--mode= -o,--owner= -g,--group= -B= -c -C,--compare " +
			"-p,--preserve-timestamps -s,--strip --strip-program=run -M=write -l!", install}
	case "mv":
		return entry{placeOptions + "--exchange!", mv}
	case "ln", "link":
		return entry{placeOptions + "-s,--symbolic -n,-h,--no-dereference -r,--relative -L,--logical -P,--physical", ln}
	case "rsync":
		return entry{rsyncOptions, rsync}
	case "scp":
		return entry{"-r -P= -i=read -F=read -o= -c= -J= -l= -S=run -D=run -X=", rsync}
	case "tar", "bsdtar":
		return entry{"", tar}
	case "zip":
		return entry{zipOptions, zip}
	case "unzip":
		return entry{"-d= -P= -O= -I=", unzip}
	case "gzip", "gunzip", "pigz", "bzip2", "bunzip2", "xz", "unxz", "zstd", "unzstd":
		return entry{compressOptions, compress}
	case "patch":
		return entry{patchOptions, patch}
	case "apply_patch", "applypatch":
		return entry{"ordered", applyPatch}
	case "curl":
		return entry{curlOptions, curl}
	case "wget":
		return entry{wgetOptions, wget}
	}
	return entry{}
}

// writes models a program that applies op to each operand.
func writes(op sh.Op, reach sh.Reach) func(*call) sh.Result {
	return func(c *call) sh.Result {
		c.refuseSplitting(c.Args[1:])
		c.change(op, reach, c.operands...)
		return sh.Result{}
	}
}

// isOne reports whether an argument names exactly one path that is known.
func isOne(path sh.Arg) bool { return path.Word != "" && !path.Many && isKnown(path.Word) }

// namesEntry reports whether a path ends in the name of the entry it leads to.
// Otherwise rm and mv may work on the contents but leave the entry.
func (c *call) namesEntry(path sh.Word) bool {
	if base := path.Base(); base == "." || base == ".." {
		return false
	}
	trimmed := sh.Word(strings.TrimRight(string(path), "/"))
	return trimmed == path || c.Lstat(trimmed).Kind == sh.Directory
}

func rm(c *call) sh.Result {
	c.refuseSplitting(c.Args[1:])
	recursive, acts := c.has("-r"), c.takesEffect()
	succeeds := c.has("-f") && !c.unlisted
	for _, path := range c.operands {
		removes := acts && isOne(path) && c.namesEntry(path.Word) && (recursive || c.Lstat(path.Word).Kind != sh.Directory)
		c.change(sh.Replace, treeIf(recursive), path)
		if succeeds = succeeds && removes; removes {
			c.Delete(path.Word)
		}
	}
	return dependable(c.quiet(), succeeds)
}

func rmdir(c *call) sh.Result {
	c.refuseSplitting(c.Args[1:])
	for _, dir := range c.operands {
		c.change(sh.Replace, sh.Single, dir)
		// With -p it goes on upwards, until a directory holds something else.
		for c.has("-p") && isOne(dir) && len(dir.Word) <= maxPath {
			if dir.Word = dir.Word.Dir(); !c.namesEntry(dir.Word) || dir.Word == "/" || len(c.ReadDir(dir.Word)) > 1 {
				break
			}
			c.change(sh.Replace, sh.Single, dir)
		}
	}
	return c.quiet()
}

func mkdir(c *call) sh.Result {
	c.refuseSplitting(c.Args[1:])
	acts := c.takesEffect()
	succeeds := acts && c.has("-p") && !c.unlisted && len(c.operands) > 0
	for _, dir := range c.operands {
		succeeds = succeeds && isOne(dir) && c.canMake(dir.Word)
		c.makeDir(dir, c.has("-p"), acts)
	}
	return dependable(c.quiet(), succeeds)
}

// dependable marks a result, if nothing that the tracer sees can make the program fail.
func dependable(result sh.Result, ok bool) sh.Result {
	if ok {
		result.Status = sh.Dependable
	}
	return result
}

// canMake reports whether nothing is in the way of dir. A new directory at the
// top of the file system, or in /proc and the like, needs more than that.
func (c *call) canMake(dir sh.Word) bool {
	if dir == "" || strings.Contains(string(dir), "..") || len(dir) > maxName {
		return false
	}
	for dir = c.Abs(dir); dir.IsAbs() && dir != "/"; dir = dir.Dir() {
		if entry := c.Lstat(dir); entry.Kind != sh.Absent && entry.Kind != sh.Unknown {
			entry = c.Stat(dir)
			top, _, _ := strings.Cut(strings.TrimPrefix(string(entry.Path), "/"), "/")
			return entry.Kind == sh.Directory && !among(top, "proc sys dev usr etc bin sbin lib")
		}
	}
	return false
}

// makeDir reports the making of dir, and records it if acts is set.
func (c *call) makeDir(dir sh.Arg, parents, acts bool) {
	if dir.Word == "" {
		return
	}
	if parents {
		c.makeDetours(dir)
	}
	entry := c.Lstat(dir.Word)
	if entry.Kind != sh.Absent && entry.Kind != sh.Unknown && !entry.Unsure {
		c.read(sh.Single, dir) // It is there already, and stays as it is.
		return
	}
	possible := parents || c.Stat(dir.Word.Dir()).Kind != sh.Absent
	c.Report(sh.Alter, sh.Single, dir)
	if acts && possible && !dir.Many && entry.Kind != sh.Symlink {
		c.PutDir(dir.Word)
	}
}

// makeDetours reports the directories that mkdir -p makes on its way and then
// leaves again through "..".
func (c *call) makeDetours(dir sh.Arg) {
	for end := range min(len(dir.Word), maxPath) {
		if rest := string(dir.Word[end:]); end > 0 && (rest == "/.." || strings.HasPrefix(rest, "/../")) {
			if detour := dir.With(dir.Word[:end]); c.Stat(detour.Word).Kind != sh.Directory {
				c.Report(sh.Alter, sh.Single, detour)
				c.PutDir(detour.Word)
			}
		}
	}
}

func touch(c *call) sh.Result {
	c.refuseSplitting(c.Args[1:])
	for _, file := range c.operands {
		entry := c.Stat(file.Word)
		c.change(sh.Alter, sh.Single, file)
		if isOne(file) && entry.Kind == sh.Absent && !entry.Unsure && !c.unlisted {
			c.PutFile(file.Word, sh.Text(""))
		}
	}
	return c.quiet()
}

func shred(c *call) sh.Result {
	writes(sh.Write, sh.Single)(c)
	if c.has("-u --remove") {
		c.change(sh.Replace, sh.Single, c.operands...)
	}
	return sh.Result{}
}

func chmod(c *call) sh.Result {
	c.refuseSplitting(c.Args[1:])
	files := c.operands
	// The first operand is the mode, unless that looked like an option: chmod -x.
	if len(files) > 0 && !c.unlisted && !c.has("--reference") && !files[0].Many {
		files = files[1:]
	}
	return c.alter(files)
}

func setfacl(c *call) sh.Result {
	c.refuseSplitting(c.Args[1:])
	return c.alter(c.operands)
}

// alter reports a change of metadata that goes as far as -R and -L say.
func (c *call) alter(files []sh.Arg) sh.Result {
	reach := treeIf(c.has("-R"))
	if c.has("-R") && c.has("-L") {
		reach = sh.LinkedTree
	}
	c.change(sh.Alter, reach, files...)
	return sh.Result{}
}

func tee(c *call) sh.Result {
	c.refuseSplitting(c.Args[1:])
	for _, file := range c.operands {
		content := c.Stdin
		if c.has("-a") {
			content = c.content(file.Word).Then(content)
		}
		c.change(sh.Write, sh.Single, file)
		if isOne(file) && !c.unlisted {
			c.PutFile(file.Word, content)
		}
	}
	if c.unlisted || c.name == "sponge" {
		return sh.Result{}
	}
	return prints(c.Stdin)
}

// content returns what the file holds now. One that is absent holds nothing.
func (c *call) content(file sh.Word) sh.Stream {
	if entry := c.Stat(file); entry.Kind == sh.Absent && !entry.Unsure {
		return sh.Text("")
	}
	if text, ok := c.ReadFile(file); ok {
		return sh.Text(text)
	}
	return sh.Stream{}
}

func dd(c *call) sh.Result {
	c.refuseSplitting(c.Args[1:])
	for _, operand := range c.operands {
		switch key, value, found := strings.Cut(string(operand.Word), "="); {
		case key == "if":
			c.read(sh.Single, operand.With(sh.Word(value)))
		case key == "of":
			c.change(sh.Write, sh.Single, operand.With(sh.Word(value)))
		case !found && !isKnown(operand.Word), found && sh.Word(key).MayBe("of"):
			c.Untraceable(operand, "this unknown value may name the output of dd")
		}
	}
	return sh.Result{}
}

func split(c *call) sh.Result {
	c.refuseSplitting(c.Args[1:])
	c.read(sh.Single, first(c.operands, 1)...)
	prefix := c.here("x")
	if len(c.operands) > 1 {
		prefix = c.operands[1]
	}
	c.Report(sh.Write, sh.Single, prefix.With(prefix.Word+sh.Name))
	return sh.Result{}
}

func csplit(c *call) sh.Result {
	c.refuseSplitting(c.Args[1:])
	c.read(sh.Single, first(c.operands, 1)...)
	prefix, ok := c.value("-f")
	if !ok {
		prefix = c.here("xx")
	}
	if suffix, _ := c.value("-b"); strings.Contains(string(suffix.Word), "/") {
		prefix.Word += sh.Anything
	}
	c.Report(sh.Write, sh.Single, prefix.With(prefix.Word+sh.Name))
	return sh.Result{}
}

// editInPlace reports that the program replaces each file with an edited copy,
// as sed -i does. A symlink is replaced, not followed. In the suffix of the
// backup, "*" stands for the file's name.
func (c *call) editInPlace(files []sh.Arg, backup sh.Arg) {
	c.refuseSplitting(c.Args[1:])
	var links []sh.Word
	for _, file := range files {
		if file.Word == "" {
			continue
		}
		entry := c.Lstat(file.Word)
		c.Report(sh.Replace, sh.Single, file)
		switch {
		case strings.Contains(string(backup.Word), "*"):
			c.Report(sh.Replace, sh.Single, backup.With(replaceAll(backup.Word, "*", file.Word)))
		case backup.Word != "":
			c.Report(sh.Replace, sh.Single, file.With(file.Word+backup.Word))
		}
		switch entry.Kind {
		case sh.File, sh.Unknown:
			c.PutFile(file.Word, sh.Stream{})
		case sh.Symlink:
			links = append(links, file.Word)
		case sh.Absent, sh.Directory:
		}
	}
	// If the edit fails, the links stay.
	if len(links) > 0 && c.maybe() {
		for _, link := range links {
			c.Delete(link)
			c.PutFile(link, sh.Stream{})
		}
	}
}
