package gitredirect

// A subcommand is what is known of one of git's commands, or of one verb of it.
type subcommand struct {
	traits  trait
	options optionSpec
	// inspect adds what depends on the arguments. It may revise the traits.
	inspect func(*Invocation)
}

type trait uint16

const (
	readOnly   trait = 1 << iota // leaves the repository as it is
	adds                         // may put files in the work tree
	removes                      // may take files from the work tree
	movesHead                    // may leave HEAD on another branch
	connects                     // may talk to a remote
	standalone                   // does not look for a repository
	hasVerbs                     // its first operand may pick another entry
	wraps                        // takes no options after its first operand
	fromTop                      // may take a relative path from the top of the work tree
	notBuiltIn                   // missing from some installations, where an alias can have its name

	rewrites = adds | removes
)

const (
	diffOptions = "output=w O=r S= G= L= name-only no-index line-prefix= format? pretty? "
	pathspecs   = "pathspec-from-file=r "
	messages    = "m,message= F,file=r S,gpg-sign? cleanup= "
	strategies  = "s,strategy= X,strategy-option= autostash "
	refFilters  = "contains= no-contains= merged= no-merged= points-at= sort= format= "
	patches     = "p= C= directory= exclude= include= whitespace= "
	checkouts   = "ignore-other-worktrees orphan= d,detach f,force conflict= t,track? "
)

var (
	reader   = subcommand{traits: readOnly}
	differ   = subcommand{readOnly, diffOptions, nil}
	lister   = subcommand{readOnly, diffOptions, (*Invocation).printChangedFiles}
	walker   = subcommand{readOnly, diffOptions + "count", (*Invocation).printCommits}
	blamer   = subcommand{readOnly, "output=w contents=r S=r ignore-revs-file=r L=", nil}
	writer   = subcommand{}
	merger   = subcommand{traits: rewrites}
	detached = subcommand{traits: readOnly | standalone}
	internal = subcommand{inspect: func(g *Invocation) { g.cmd.Untraceable(g.at, "git "+g.Name+" is for git's own use") }}

	// unknownSubcommand may write to any path that it is given.
	unknownSubcommand = subcommand{rewrites | movesHead | connects | notBuiltIn, "", (*Invocation).mentionArguments}
)

// subcommands covers git 2.39 to 2.56, and the common extensions. A subcommand
// that is missing here counts as unknownSubcommand. It is no map, because every
// start would have to build that.
var subcommands = []struct {
	name string
	subcommand
}{
	// Looking.
	{"annotate", blamer}, {"blame", blamer}, {"pickaxe", blamer},
	{"log", walker}, {"rev-list", walker}, {"show", walker},
	{"diff-files", lister}, {"diff-index", lister}, {"diff-tree", lister},
	{"cherry", differ}, {"range-diff", differ}, {"shortlog", differ},
	{"cat-file", reader}, {"check-attr", reader}, {"check-ignore", reader}, {"check-mailmap", reader},
	{"count-objects", reader}, {"name-rev", reader}, {"show-branch", reader},
	{"show-ref", reader}, {"status", reader}, {"var", reader}, {"verify-commit", reader}, {"verify-tag", reader},
	{"check-ref-format", detached}, {"column", detached}, {"get-tar-commit-id", detached}, {"help", detached},
	{"patch-id", detached}, {"show-index", detached}, {"stripspace", detached}, {"version", detached},
	{"whatchanged", subcommand{readOnly | notBuiltIn, diffOptions, nil}},
	{"pack-redundant", subcommand{traits: readOnly | notBuiltIn}},
	{"diff-pairs", subcommand{readOnly | notBuiltIn, diffOptions, nil}},
	{"format-rev", subcommand{traits: readOnly | notBuiltIn}},
	{"last-modified", subcommand{readOnly | notBuiltIn, diffOptions, nil}},
	{"repo", subcommand{traits: readOnly | notBuiltIn}},
	{"url-parse", subcommand{traits: readOnly | notBuiltIn}},
	{"describe", subcommand{readOnly, "dirty? broken? match= exclude=", (*Invocation).printDescription}},
	{"diff", subcommand{readOnly, diffOptions, (*Invocation).inspectDiff}},
	{"difftool", subcommand{0, diffOptions + "x,extcmd=p t,tool=", (*Invocation).inspectDiff}}, // The tool may edit the files.
	{"for-each-ref", subcommand{readOnly, refFilters + "count= exclude= ignore-case", (*Invocation).printRefs}},
	{"fsck", subcommand{readOnly, "lost-found", func(g *Invocation) { g.ReadOnly = !g.args.has("lost-found") }}},
	{"merge-base", subcommand{readOnly, "", (*Invocation).printHashes}},
	{"merge-tree", reader}, // It adds objects, which nobody can tell.
	{"rev-parse", subcommand{readOnly, "", (*Invocation).printRevParse}},
	{"verify-pack", subcommand{readOnly, "", (*Invocation).readOperands}},
	{"ls-tree", subcommand{readOnly, "name-status,name-only format=", (*Invocation).printTree}},
	{"ls-files", subcommand{readOnly, `c,cached d,deleted m,modified o,others i,ignored k,killed x,exclude= X,exclude-from=r
		exclude-standard exclude-per-directory= with-tree= format=`, (*Invocation).printIndex}},
	{"grep", subcommand{readOnly, `O,open-files-in-pager? e= f=r A,after-context= B,before-context= C,context= m,max-count=
		max-depth= threads= l,files-with-matches,name-only L,files-without-match no-index untracked or`, (*Invocation).inspectGrep}},

	// Reading the repository to write files.
	{"archive", subcommand{readOnly | connects, "o,output=w remote= exec= add-file=r add-virtual-file= prefix= format= mtime=", (*Invocation).inspectQuery}},
	{"bugreport", subcommand{0, "o,output-directory=d s,suffix=", (*Invocation).inspectReport}},
	{"diagnose", subcommand{0, "o,output-directory=d s,suffix= mode=", (*Invocation).inspectReport}},
	{"bundle", subcommand{readOnly | hasVerbs, "", (*Invocation).readOperands}},
	{"bundle create", subcommand{readOnly, "output=w", writeOperands(1)}},
	{"bundle unbundle", subcommand{0, "", (*Invocation).readOperands}},
	{"fast-export", subcommand{readOnly | fromTop, "export-marks=w import-marks=r import-marks-if-exists=r output=w", nil}},
	{"fmt-merge-msg", subcommand{readOnly, "F,file=r m,message=", nil}},
	{"format-patch", subcommand{readOnly, "o,output-directory=d output=w stdout signature-file=r description-file=r v,reroll-count= S= G= O=r", (*Invocation).inspectFormatPatch}},
	{"hash-object", subcommand{0, "t= path=", (*Invocation).inspectHashObject}},
	{"interpret-trailers", subcommand{readOnly, "in-place trailer= where= if-exists= if-missing=", (*Invocation).inspectTrailers}},
	{"mailinfo", subcommand{readOnly, "encoding= quoted-cr=", writeOperands(2)}},
	{"mailsplit", subcommand{readOnly, "o?d", (*Invocation).readOperands}},
	{"merge-file", subcommand{readOnly, "p,stdout L= marker-size= diff-algorithm=", writeOperands(1)}},
	{"pack-objects", subcommand{fromTop, "stdout", writeOperands(1)}},
	{"index-pack", subcommand{fromTop, "o=w", (*Invocation).mentionArguments}},
	{"credential", subcommand{traits: readOnly | connects}},
	{"credential-cache", subcommand{readOnly | standalone, "socket=w timeout=", nil}},
	{"credential-store", subcommand{readOnly | standalone, "file=w", nil}},

	// The index and the work tree.
	{"add", subcommand{0, pathspecs, nil}}, {"stage", subcommand{0, pathspecs, nil}}, {"update-index", writer}, {"unpack-file", writer},
	{"rerere", subcommand{traits: hasVerbs}}, {"rerere status", reader}, {"rerere diff", reader}, {"rerere remaining", reader},
	{"mergetool", merger}, {"merge-one-file", merger}, {"merge-ours", merger}, {"merge-octopus", merger},
	{"merge-recursive", merger}, {"merge-resolve", merger}, {"merge-subtree", merger},
	{"merge-recursive-ours", merger}, {"merge-recursive-theirs", merger},
	{"sparse-checkout", subcommand{traits: rewrites | hasVerbs}}, {"sparse-checkout list", reader},
	{"sparse-checkout check-rules", subcommand{readOnly, "rules-file=r", nil}},
	{"am", subcommand{rewrites, patches + "patch-format= resolvemsg= quoted-cr= empty= S,gpg-sign?", (*Invocation).readOperands}},
	{"apply", subcommand{rewrites | fromTop, patches + "unsafe-paths build-fake-ancestor=w apply cached check stat numstat summary", (*Invocation).inspectApply}},
	{"checkout", subcommand{rewrites | movesHead, checkouts + pathspecs + "b,create= B,force-create= p,patch U,unified=", (*Invocation).inspectCheckout}},
	{"switch", subcommand{rewrites | movesHead, checkouts + "c,create= C,force-create= discard-changes", (*Invocation).inspectCheckout}},
	{"checkout-index", subcommand{adds, "prefix= stage=", (*Invocation).inspectCheckoutIndex}},
	{"clean", subcommand{removes, "f,force n,dry-run e,exclude=", (*Invocation).inspectClean}},
	{"merge-index", subcommand{rewrites | wraps, "", (*Invocation).runOperands}},
	{"mv", subcommand{0, "n,dry-run", (*Invocation).inspectMove}},
	{"read-tree", subcommand{rewrites | fromTop, "index-output=w prefix=", nil}},
	{"reset", subcommand{rewrites, pathspecs + "hard merge keep", (*Invocation).inspectReset}},
	{"restore", subcommand{rewrites, pathspecs + "s,source= S,staged W,worktree conflict=", (*Invocation).inspectRestore}},
	{"rm", subcommand{removes, pathspecs + "cached n,dry-run", (*Invocation).inspectRemove}},

	// History.
	{"mktag", writer}, {"replace", writer},
	{"mktree", subcommand{0, "", (*Invocation).printHashes}}, {"write-tree", subcommand{0, "", (*Invocation).printHash}},
	{"cherry-pick", subcommand{rewrites, "output=w", nil}}, {"revert", subcommand{rewrites, "output=w", nil}},
	{"commit", subcommand{0, messages + pathspecs + `t,template=r C,reuse-message= c,reedit-message= author= date= fixup=
		squash= trailer= u,untracked-files?`, nil}},
	{"commit-tree", subcommand{0, "p= m= F=r S?", (*Invocation).printHash}},
	{"merge", subcommand{rewrites, messages + strategies + "into-name=", nil}},
	{"rebase", subcommand{rewrites | movesHead, "x,exec=x " + strategies + "root onto= C= whitespace= empty= trailer= S,gpg-sign? r,rebase-merges?", (*Invocation).inspectRebase}},
	{"filter-branch", subcommand{rewrites | wraps, filterBranchOptions, (*Invocation).inspectFilterBranch}},
	{"filter-repo", subcommand{rewrites | notBuiltIn, "refs= analyze dry-run source=r target=d", (*Invocation).inspectRewrite}},
	{"fast-import", subcommand{fromTop, "export-marks=w export-pack-edges=w import-marks=r", (*Invocation).inspectFastImport}},
	{"history", subcommand{rewrites | notBuiltIn, "update-refs= dry-run empty=", (*Invocation).inspectHistory}},
	{"replay", subcommand{notBuiltIn, "ref= advance= revert= onto= contained ref-action= output=w", (*Invocation).inspectReplay}},
	{"subtree", subcommand{rewrites | connects | notBuiltIn, "b,branch= P,prefix= m,message= annotate= onto=", (*Invocation).inspectSubtree}},
	{"bisect", subcommand{traits: rewrites | movesHead | hasVerbs}},
	{"bisect log", reader}, {"bisect terms", reader},
	{"bisect reset", subcommand{rewrites | movesHead, "", (*Invocation).inspectBisectReset}},
	{"bisect run", subcommand{rewrites | movesHead | wraps, "", (*Invocation).runOperands}},
	{"bisect replay", subcommand{rewrites | movesHead, "", (*Invocation).readOperands}},
	{"bisect visualize", subcommand{readOnly | wraps, "", (*Invocation).inspectBisectView}},
	{"bisect view", subcommand{readOnly | wraps, "", (*Invocation).inspectBisectView}},
	{"notes", subcommand{readOnly | hasVerbs, "ref=", nil}},
	{"notes add", subcommand{0, messages, nil}}, {"notes append", subcommand{0, messages, nil}}, {"notes edit", subcommand{0, messages, nil}},
	{"notes copy", writer}, {"notes merge", writer}, {"notes prune", writer}, {"notes remove", writer},

	// Refs.
	{"branch", subcommand{0, branchOptions, (*Invocation).inspectBranch}},
	{"tag", subcommand{0, messages + refFilters + "l,list d,delete v,verify n? u,local-user= trailer=", (*Invocation).inspectTag}},
	{"symbolic-ref", subcommand{movesHead, "d,delete short m=", (*Invocation).inspectSymbolicRef}},
	{"update-ref", subcommand{movesHead, "stdin m=", (*Invocation).inspectUpdateRef}},
	{"refs", subcommand{readOnly | hasVerbs | notBuiltIn, refFilters, (*Invocation).printRefs}},
	{"refs create", subcommand{0, "message=", (*Invocation).inspectUpdateRef}},
	{"refs update", subcommand{0, "message=", (*Invocation).inspectUpdateRef}},
	{"refs delete", subcommand{0, "message=", (*Invocation).inspectUpdateRef}},
	{"refs rename", subcommand{movesHead, "message=", (*Invocation).inspectRefsRename}},
	{"refs migrate", subcommand{0, "dry-run ref-format=", (*Invocation).inspectRewrite}},
	{"refs optimize", writer}, {"pack-refs", writer},
	{"reflog", subcommand{readOnly | hasVerbs, diffOptions, nil}},
	{"reflog expire", subcommand{0, "expire= expire-unreachable= all n,dry-run", (*Invocation).inspectReflog}},
	{"reflog delete", subcommand{0, "n,dry-run", (*Invocation).inspectReflog}},
	{"reflog drop", subcommand{0, "all", (*Invocation).inspectReflog}},
	{"reflog write", subcommand{0, "", (*Invocation).inspectReflog}},

	// The stash.
	{"stash", subcommand{rewrites | hasVerbs, stashPushOptions, (*Invocation).inspectStashPush}},
	{"stash list", differ}, {"stash show", lister},
	{"stash store", subcommand{0, "m,message=", (*Invocation).inspectStashPush}},
	{"stash create", subcommand{0, "", (*Invocation).printHash}},
	{"stash apply", subcommand{rewrites, "label-ours= label-theirs= label-base=", (*Invocation).inspectStashEntry}},
	{"stash pop", subcommand{rewrites, "", (*Invocation).inspectStashEntry}},
	{"stash branch", subcommand{rewrites | movesHead, "", (*Invocation).inspectStashEntry}},
	{"stash drop", subcommand{0, "", (*Invocation).inspectStashEntry}},
	{"stash clear", subcommand{0, "", (*Invocation).inspectStashClear}},
	{"stash export", subcommand{0, "to-ref=", (*Invocation).inspectStashExport}},

	// Worktrees, submodules and new repositories.
	{"worktree", subcommand{traits: hasVerbs}},
	{"worktree list", subcommand{readOnly, "expire=", (*Invocation).printWorktrees}},
	{"worktree add", subcommand{0, "f,force b= B= d,detach orphan reason=", (*Invocation).inspectWorktreeAdd}},
	{"worktree remove", subcommand{0, "", (*Invocation).inspectWorktreeRemove}},
	{"worktree move", subcommand{0, "", (*Invocation).inspectWorktreeMove}},
	{"worktree lock", subcommand{0, "reason=", (*Invocation).inspectWorktreeLock}},
	{"worktree unlock", subcommand{0, "", (*Invocation).inspectWorktreeLock}},
	{"worktree repair", subcommand{0, "", (*Invocation).inspectWorktreeRepair}},
	{"init", subcommand{standalone, initOptions, (*Invocation).inspectInit}},
	{"init-db", subcommand{standalone, initOptions, (*Invocation).inspectInit}},
	{"clone", subcommand{standalone | connects, cloneOptions, (*Invocation).inspectClone}},
	{"for-each-repo", subcommand{readOnly | wraps, "config=", (*Invocation).inspectForEachRepo}},
	{"submodule", subcommand{traits: readOnly | hasVerbs}},
	{"submodule add", subcommand{adds | connects, "b,branch= name= reference= ref-format= depth=", (*Invocation).inspectSubmoduleAdd}},
	{"submodule init", writer}, {"submodule sync", writer}, {"submodule absorbgitdirs", writer},
	{"submodule set-url", writer}, {"submodule set-branch", writer}, {"submodule deinit", subcommand{traits: removes}},
	{"submodule update", subcommand{traits: rewrites | connects}},
	{"submodule foreach", subcommand{readOnly | wraps, "", (*Invocation).inspectSubmoduleForeach}},

	// Remotes.
	{"fetch", subcommand{connects, fetchOptions, (*Invocation).inspectFetch}},
	{"pull", subcommand{rewrites | connects, pullOptions, (*Invocation).inspectFetch}},
	{"push", subcommand{connects, pushOptions, (*Invocation).inspectPush}},
	{"send-pack", subcommand{connects, pushOptions, (*Invocation).inspectPush}},
	{"receive-pack", subcommand{standalone, "", (*Invocation).inspectReceivePack}},
	{"fetch-pack", subcommand{connects, "upload-pack= exec=", (*Invocation).inspectQuery}},
	{"ls-remote", subcommand{readOnly | connects, "upload-pack= exec= o,server-option= sort=", (*Invocation).inspectQuery}},
	{"request-pull", subcommand{traits: readOnly | connects}},
	{"upload-pack", detached}, {"upload-archive", detached},
	{"backfill", subcommand{traits: connects | notBuiltIn}},
	{"remote", subcommand{traits: readOnly | connects | hasVerbs}},
	{"remote add", subcommand{connects, "mirror? t,track= m,master=", (*Invocation).inspectRemoteAdd}},
	{"remote set-url", subcommand{0, "push add delete", (*Invocation).inspectRemoteChange}},
	{"remote rename", subcommand{0, "", (*Invocation).inspectRemoteChange}},
	{"remote remove", subcommand{0, "", (*Invocation).inspectRemoteChange}},
	{"remote rm", subcommand{0, "", (*Invocation).inspectRemoteChange}},
	{"remote set-head", subcommand{traits: connects}},
	{"remote prune", subcommand{connects, "n,dry-run", (*Invocation).inspectRemoteUpdate}},
	{"remote update", subcommand{connects, "p,prune", (*Invocation).inspectRemoteUpdate}},
	{"remote set-branches", subcommand{0, "", (*Invocation).inspectRemoteChange}},
	{"send-email", subcommand{connects | notBuiltIn, "to-cmd=p cc-cmd=p header-cmd=p sendmail-cmd=p smtp-server= to= cc=",
		(*Invocation).readOperands}},

	// Helpers that do what other subcommands do, with other arguments.
	{"bisect--helper", internal}, {"checkout--worker", internal}, {"credential-cache--daemon", internal},
	{"difftool--helper", internal}, {"env--helper", internal}, {"remote-ext", internal}, {"remote-fd", internal},
	{"submodule--helper", internal}, {"upload-archive--writer", internal},

	// Configuration and upkeep.
	{"fsck-objects", writer}, {"fsmonitor--daemon", writer},
	{"config", subcommand{0, configOptions, (*Invocation).inspectConfig}},
	{"prune", writer}, {"prune-packed", writer}, {"unpack-objects", writer}, {"update-server-info", writer},
	{"gc", subcommand{fromTop, "expire-to=w", (*Invocation).inspectExpiry}},
	{"repack", subcommand{fromTop, "expire-to=w filter-to=w filter=", nil}},
	{"commit-graph", subcommand{fromTop, "object-dir=d", nil}},
	{"multi-pack-index", subcommand{fromTop, "object-dir=d", nil}},
	{"hook", subcommand{hasVerbs, "to-stdin=r", nil}},
	{"hook list", reader},
	{"instaweb", subcommand{notBuiltIn, "d,httpd=p", nil}},
	{"maintenance", subcommand{hasVerbs, "", (*Invocation).inspectExpiry}},
	{"maintenance start", subcommand{0, "scheduler=", (*Invocation).inspectRegistration}},
	{"maintenance register", subcommand{0, "config-file=", (*Invocation).inspectRegistration}},
	{"maintenance unregister", subcommand{0, "config-file=", (*Invocation).inspectRegistration}},
	{"lfs", subcommand{adds | connects | hasVerbs | notBuiltIn, "", (*Invocation).mentionArguments}},
	{"lfs env", reader}, {"lfs ls-files", reader}, {"lfs status", reader}, {"lfs version", reader},
	{"lfs install", subcommand{0, "", (*Invocation).inspectLFSSetup}},
	{"lfs uninstall", subcommand{0, "", (*Invocation).inspectLFSSetup}},
	{"lfs update", subcommand{0, "", (*Invocation).inspectLFSSetup}},
	{"lfs migrate", subcommand{rewrites, "include-ref= exclude-ref= I,include= X,exclude= above= object-map=w", (*Invocation).inspectRewrite}},
}

// lookup returns the entry of subcommands with this name.
func lookup(name string) (subcommand, bool) {
	for i := range subcommands {
		if subcommands[i].name == name {
			return subcommands[i].subcommand, true
		}
	}
	return subcommand{}, false
}

// mayBeMissing reports whether a listed subcommand is one that some installations lack.
func mayBeMissing(name string) bool {
	sub, _ := lookup(name)
	return sub.traits&notBuiltIn != 0
}
