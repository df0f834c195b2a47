package policy

import "fmt"

// A Profile says how much is refused.
type Profile uint8

// The profiles.
const (
	// Strict refuses any reach into another checkout, brace expansion and unquoted heredocs.
	Strict Profile = iota
	// Relaxed refuses only what could change something.
	Relaxed
)

func (p Profile) String() string {
	if p == Relaxed {
		return "relaxed"
	}
	return "strict"
}

// MarshalText returns the profile's name.
func (p Profile) MarshalText() ([]byte, error) { return []byte(p.String()), nil }

// UnmarshalText accepts "strict" and "relaxed".
func (p *Profile) UnmarshalText(text []byte) error {
	for _, profile := range []Profile{Strict, Relaxed} {
		if string(text) == profile.String() {
			*p = profile
			return nil
		}
	}
	return fmt.Errorf("unknown profile %q: use strict or relaxed", text)
}

// A Rule is the stable id of a reason to refuse.
type Rule string

// The rules. [Rules] describes them.
const (
	GitRedirect      Rule = "git-redirect"
	WorkingDirectory Rule = "working-directory"
	OutsideWrite     Rule = "outside-write"
	OutsideRead      Rule = "outside-read"
	SharedState      Rule = "shared-state"
	TrustedFile      Rule = "trusted-file"
	DeniedRead       Rule = "denied-read"
	BraceExpansion   Rule = "brace-expansion"
	UnquotedHeredoc  Rule = "unquoted-heredoc"
	Untraceable      Rule = "untraceable"
)

// A RuleInfo describes a rule for people.
type RuleInfo struct {
	ID Rule
	// Summary is a phrase that says what the rule refuses, and Detail a paragraph.
	Summary, Detail string
	// Strict and Relaxed say in a word or two when each profile refuses.
	Strict, Relaxed string
	// Refused and Allowed are commands of an agent whose main checkout is
	// ../main, under the strict profile.
	Refused, Allowed string
	// Config is the configuration that those two assume, if any.
	Config string
}

// Rules returns every rule, in the order of the manual.
func Rules() []RuleInfo {
	return []RuleInfo{{
		ID:      GitRedirect,
		Summary: "git aimed at another checkout",
		Detail: "Git acts on the repository that -C, --git-dir, --work-tree, GIT_DIR, GIT_WORK_TREE, GIT_INDEX_FILE, " +
			"GIT_COMMON_DIR, core.worktree and its working directory select. None of them may select another checkout. " +
			"All worktrees share their commits and branches, so git can read those from the agent's own.",
		Strict: "always", Relaxed: "unless read-only",
		Refused: "git -C ../main reset --hard", Allowed: "git log -3 main",
	}, {
		ID:      WorkingDirectory,
		Summary: "a program run inside another checkout",
		Detail: "A program may write to the directory that it runs in without naming it. If the shell has drifted into " +
			"another checkout, a command that first changes back to the worktree is allowed.",
		Strict: "always", Relaxed: "unless read-only",
		Refused: "cd ../main && make", Allowed: "cd src && make -C ..",
	}, {
		ID:      OutsideWrite,
		Summary: "a write to a protected path",
		Detail: "This covers redirections, known writers and the agent's file tools. A program that is not known may write " +
			"to any path it is given. Symlinks are followed, and a recursive write reaches every checkout below it.",
		Strict: "yes", Relaxed: "yes",
		Refused: "echo done >> ../main/README.md", Allowed: `echo "do not touch ../main" >> README.md`,
	}, {
		ID:      OutsideRead,
		Summary: "a read of another checkout's files",
		Detail: "Another checkout holds uncommitted work and ignored files, and an agent that reads a file there tends to " +
			"edit it next. The shared git directory, the main checkout's .claude/ and symlinks in the own worktree may be read.",
		Strict: "yes", Relaxed: "no",
		Refused: "cat ../main/src/util.py", Allowed: "git show main:src/util.py",
	}, {
		ID:      SharedState,
		Summary: "a change to others' branches, stash entries or worktrees, or to shared config or hooks",
		Detail: "Worktrees share branches, the stash, the config and the hooks. Everyday git is allowed: commit, fetch, " +
			"push -u, the agent's own branches and stash entries, tags and remote add.",
		Strict: "yes", Relaxed: "yes",
		Refused: "git update-ref refs/heads/main HEAD", Allowed: "git rebase main && git push -u origin feat",
	}, {
		ID:      TrustedFile,
		Summary: "a change to a file that the guard or a trusted tool relies on",
		Detail: "The worktree's .git file, wtguard's own files, the clients' hook settings, .mcp.json, .vscode/tasks.json, " +
			"the global git config and shell start-up files may be read, but only a person may change them.",
		Strict: "yes", Relaxed: "yes",
		Refused: "echo '{}' > .claude/settings.json", Allowed: "cat .git ~/.bashrc",
	}, {
		ID:      DeniedRead,
		Summary: "a read of a path on the deny_read list",
		Detail: "The list is empty by default. It covers the file tools, paths handed to programs that are not known, " +
			"recursive reads that would reach a listed file, and copies, moves and links of one.",
		Strict: "yes", Relaxed: "yes",
		Config:  `deny_read = ["~/.ssh", "**/.env"]`,
		Refused: "cat ~/.ssh/id_ed25519", Allowed: "grep -r TODO src",
	}, {
		ID:      BraceExpansion,
		Summary: "{a,b} and {1..3}",
		Detail: "Braces turn one word into several, and can spell a path that appears nowhere in the command. " +
			"Quoted braces, ${var} and a bare {} are not expansions.",
		Strict: "yes", Relaxed: "traced",
		Refused: "mkdir -p src/{api,web}", Allowed: "mkdir -p src/api src/web",
	}, {
		ID:      UnquotedHeredoc,
		Summary: "<<EOF",
		Detail:  "Unless its delimiter is quoted, a heredoc's body is expanded, so text that looks like data can run commands.",
		Strict:  "yes", Relaxed: "traced",
		Refused: "cat > notes.md <<EOF\nBuilt on $(date).\nEOF", Allowed: "cat > notes.md <<'EOF'\nNever run $(rm -rf ../main).\nEOF",
	}, {
		ID:      Untraceable,
		Summary: "a command whose target cannot be known",
		Detail: "An unknown value decides what the command touches: the program's name, code given to a shell or eval, " +
			"a write target, git's repository or subcommand, or the directory of a program that may write. " +
			"A syntax error, and a command that passes one of the tracer's limits, are refused too.",
		Strict: "yes", Relaxed: "yes",
		Refused: "base64 -d setup.b64 | sh", Allowed: `echo "$(python3 src/app.py)" > "build-$(date +%s).txt"`,
	}}
}
