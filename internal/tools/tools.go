// Package tools lists the agent clients' tools that run commands or touch files.
// The hook and the transcript readers share it, so that they judge the same calls.
package tools

import (
	"slices"

	"github.com/wtguard/wtguard/policy"
)

// A Tool says where a tool's input names what it acts on.
type Tool struct {
	Name   string
	Kind   policy.CallKind
	Key    string // the member with the command or the path
	Alias  string // its name in other versions
	Dir    string // the member with the directory to start in
	Glob   string // a member with a pattern to match below the path
	Unless string // a member that the tool accepts in place of Key, and that runs nothing
}

// A Table is the tools of one client.
type Table []Tool

// Find returns the named tool, or nil.
func (table Table) Find(name string) *Tool {
	if i := slices.IndexFunc(table, func(t Tool) bool { return t.Name == name }); i >= 0 {
		return &table[i]
	}
	return nil
}

// Claude holds the tools of Claude Code.
var Claude = Table{
	{Name: "Bash", Kind: policy.Shell, Key: "command"},
	{Name: "Monitor", Kind: policy.Shell, Key: "command", Unless: "ws"},
	{Name: "PowerShell", Kind: policy.PowerShell, Key: "command"},
	{Name: "Write", Kind: policy.WriteFiles, Key: "file_path"},
	{Name: "Edit", Kind: policy.WriteFiles, Key: "file_path"},
	{Name: "MultiEdit", Kind: policy.WriteFiles, Key: "file_path"},
	{Name: "NotebookEdit", Kind: policy.WriteFiles, Key: "notebook_path"},
	{Name: "Read", Kind: policy.ReadFiles, Key: "file_path"},
	{Name: "Grep", Kind: policy.SearchFiles, Key: "path"},
	{Name: "Glob", Kind: policy.SearchFiles, Key: "path", Glob: "pattern"},
}

// Gemini holds the tools of Gemini CLI.
var Gemini = Table{
	{Name: "run_shell_command", Kind: policy.Shell, Key: "command", Dir: "dir_path"},
	{Name: "write_file", Kind: policy.WriteFiles, Key: "file_path"},
	{Name: "replace", Kind: policy.WriteFiles, Key: "file_path"},
	{Name: "read_file", Kind: policy.ReadFiles, Key: "file_path", Alias: "absolute_path"},
	{Name: "list_directory", Kind: policy.ReadFiles, Key: "dir_path", Alias: "path"},
	{Name: "read_many_files", Kind: policy.SearchFiles, Key: "include", Alias: "paths"},
	{Name: "grep_search", Kind: policy.SearchFiles, Key: "dir_path", Alias: "path"},
	{Name: "search_file_content", Kind: policy.SearchFiles, Key: "dir_path", Alias: "path"},
	{Name: "glob", Kind: policy.SearchFiles, Key: "dir_path", Alias: "path", Glob: "pattern"},
}

// Copilot holds the tools of Copilot CLI.
var Copilot = Table{
	{Name: "bash", Kind: policy.Shell, Key: "command"},
	{Name: "write_bash", Kind: policy.Shell, Key: "input"},
	{Name: "powershell", Kind: policy.PowerShell, Key: "command"},
	{Name: "write_powershell", Kind: policy.PowerShell, Key: "input"},
	{Name: "create", Kind: policy.WriteFiles, Key: "path"},
	{Name: "write", Kind: policy.WriteFiles, Key: "path"},
	{Name: "edit", Kind: policy.WriteFiles, Key: "path"},
	{Name: "apply_patch", Kind: policy.WriteFiles, Key: "input"},
	{Name: "str_replace", Kind: policy.WriteFiles, Key: "path"},
	{Name: "str_replace_editor", Kind: policy.WriteFiles, Key: "path"},
	{Name: "view", Kind: policy.ReadFiles, Key: "path"},
	{Name: "read", Kind: policy.ReadFiles, Key: "path"},
	{Name: "grep", Kind: policy.SearchFiles, Key: "path", Alias: "paths"},
	{Name: "rg", Kind: policy.SearchFiles, Key: "path", Alias: "paths"},
	{Name: "glob", Kind: policy.SearchFiles, Key: "path", Alias: "paths", Glob: "pattern"},
}

// Codex holds the tools in the transcripts of Codex. Its hook gets them under other names.
var Codex = Table{
	{Name: "exec_command", Kind: policy.Shell, Key: "cmd", Dir: "workdir"},
	{Name: "shell_command", Kind: policy.Shell, Key: "command", Dir: "workdir"},
	{Name: "shell", Kind: policy.Shell, Key: "command", Dir: "workdir"},
	{Name: "container.exec", Kind: policy.Shell, Key: "command", Dir: "workdir"},
	{Name: "local_shell", Kind: policy.Shell, Key: "command", Dir: "working_directory"},
	{Name: "view_image", Kind: policy.ReadFiles, Key: "path"},
	{Name: "read_file", Kind: policy.ReadFiles, Key: "file_path"},
	{Name: "list_dir", Kind: policy.ReadFiles, Key: "dir_path"},
	{Name: "grep_files", Kind: policy.SearchFiles, Key: "path"},
}
