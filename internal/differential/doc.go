// Package differential tests the guard against real Bash and git. It has only tests.
//
// A command is an action, a way to spell its target, and layers of shell around
// both. Each is judged, then run in a throw-away repository. Whatever changed
// others' state must have been refused in both profiles. Its twin, the same
// command aimed at the agent's own worktree, should be allowed in relaxed.
//
//	go test ./internal/differential                                           # quick
//	go test ./internal/differential -v -run Generated -commands 20000 -seed 1 # long
//
// No command can write outside its repository. Scratch files have absolute
// paths, and every other path passes through an existing directory named
// "quarry" or ".git", which no ancestor of the repository has. A spelling that
// yields nothing, or the wrong directory, therefore names nothing. On Linux,
// Landlock enforces the same.
package differential
