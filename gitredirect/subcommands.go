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
// that is missing here counts as unknownSubcommand.
var subcommands = map[string]subcommand{
	// Looking.
	"annotate": blamer, "blame": blamer, "pickaxe": blamer,
	"log": walker, "rev-list": walker, "show": walker,
	"diff-files": lister, "diff-index": lister, "diff-tree": lister,
	"cherry": differ, "range-diff": differ, "shortlog": differ,
	"cat-file": reader, "check-attr": reader, "check-ignore": reader, "check-mailmap": reader,
	"count-objects": reader, "name-rev": reader, "show-branch": reader,
	"show-ref": reader, "status": reader, "var": reader, "verify-commit": reader, "verify-tag": reader,
	"check-ref-format": detached, "column": detached, "get-tar-commit-id": detached, "help": detached,
	"patch-id": detached, "show-index": detached, "stripspace": detached, "version": detached,
	"whatchanged":    {readOnly | notBuiltIn, diffOptions, nil},
	"pack-redundant": {traits: readOnly | notBuiltIn},
	"diff-pairs":     {readOnly | notBuiltIn, diffOptions, nil},
	"format-rev":     {traits: readOnly | notBuiltIn},
	"last-modified":  {readOnly | notBuiltIn, diffOptions, nil},
	"repo":           {traits: readOnly | notBuiltIn},
	"url-parse":      {traits: readOnly | notBuiltIn},
	"describe":       {readOnly, "dirty? broken? match= exclude=", (*Invocation).printDescription},
	"diff":           {readOnly, diffOptions, (*Invocation).inspectDiff},
	"difftool":       {0, diffOptions + "x,extcmd=p t,tool=", (*Invocation).inspectDiff}, // The tool may edit the files.
	"for-each-ref":   {readOnly, refFilters + "count= exclude= ignore-case", (*Invocation).printRefs},
	"fsck":           {readOnly, "lost-found", func(g *Invocation) { g.ReadOnly = !g.args.has("lost-found") }},
	"merge-base":     {readOnly, "", (*Invocation).printHashes},
	"merge-tree":     reader, // It adds objects, which nobody can tell.
	"rev-parse":      {readOnly, "", (*Invocation).printRevParse},
	"verify-pack":    {readOnly, "", (*Invocation).readOperands},
	"ls-tree":        {readOnly, "name-status,name-only format=", (*Invocation).printTree},
	"ls-files": {readOnly, `c,cached d,deleted m,modified o,others i,ignored k,killed x,exclude= X,exclude-from=r
		exclude-standard exclude-per-directory= with-tree= format=`, (*Invocation).printIndex},
	"grep": {readOnly, `O,open-files-in-pager? e= f=r A,after-context= B,before-context= C,context= m,max-count=
		max-depth= threads= l,files-with-matches,name-only L,files-without-match no-index untracked or`, (*Invocation).inspectGrep},

	// Reading the repository to write files.
	"archive":            {readOnly | connects, "o,output=w remote= exec= add-file=r add-virtual-file= prefix= format= mtime=", (*Invocation).inspectQuery},
	"bugreport":          {0, "o,output-directory=d s,suffix=", (*Invocation).inspectReport},
	"diagnose":           {0, "o,output-directory=d s,suffix= mode=", (*Invocation).inspectReport},
	"bundle":             {readOnly | hasVerbs, "", (*Invocation).readOperands},
	"bundle create":      {readOnly, "output=w", writeOperands(1)},
	"bundle unbundle":    {0, "", (*Invocation).readOperands},
	"fast-export":        {readOnly | fromTop, "export-marks=w import-marks=r import-marks-if-exists=r output=w", nil},
	"fmt-merge-msg":      {readOnly, "F,file=r m,message=", nil},
	"format-patch":       {readOnly, "o,output-directory=d output=w stdout signature-file=r description-file=r v,reroll-count= S= G= O=r", (*Invocation).inspectFormatPatch},
	"hash-object":        {0, "t= path=", (*Invocation).inspectHashObject},
	"interpret-trailers": {readOnly, "in-place trailer= where= if-exists= if-missing=", (*Invocation).inspectTrailers},
	"mailinfo":           {readOnly, "encoding= quoted-cr=", writeOperands(2)},
	"mailsplit":          {readOnly, "o?d", (*Invocation).readOperands},
	"merge-file":         {readOnly, "p,stdout L= marker-size= diff-algorithm=", writeOperands(1)},
	"pack-objects":       {fromTop, "stdout", writeOperands(1)},
	"index-pack":         {fromTop, "o=w", (*Invocation).mentionArguments},
	"credential":         {traits: readOnly | connects},
	"credential-cache":   {readOnly | standalone, "socket=w timeout=", nil},
	"credential-store":   {readOnly | standalone, "file=w", nil},

	// The index and the work tree.
	"add": {0, pathspecs, nil}, "stage": {0, pathspecs, nil}, "update-index": writer, "unpack-file": writer,
	"rerere": {traits: hasVerbs}, "rerere status": reader, "rerere diff": reader, "rerere remaining": reader,
	"mergetool": merger, "merge-one-file": merger, "merge-ours": merger, "merge-octopus": merger,
	"merge-recursive": merger, "merge-resolve": merger, "merge-subtree": merger,
	"merge-recursive-ours": merger, "merge-recursive-theirs": merger,
	"sparse-checkout": {traits: rewrites | hasVerbs}, "sparse-checkout list": reader,
	"sparse-checkout check-rules": {readOnly, "rules-file=r", nil},
	"am":                          {rewrites, patches + "patch-format= resolvemsg= quoted-cr= empty= S,gpg-sign?", (*Invocation).readOperands},
	"apply":                       {rewrites | fromTop, patches + "unsafe-paths build-fake-ancestor=w apply cached check stat numstat summary", (*Invocation).inspectApply},
	"checkout":                    {rewrites | movesHead, checkouts + pathspecs + "b,create= B,force-create= p,patch U,unified=", (*Invocation).inspectCheckout},
	"switch":                      {rewrites | movesHead, checkouts + "c,create= C,force-create= discard-changes", (*Invocation).inspectCheckout},
	"checkout-index":              {adds, "prefix= stage=", (*Invocation).inspectCheckoutIndex},
	"clean":                       {removes, "f,force n,dry-run e,exclude=", (*Invocation).inspectClean},
	"merge-index":                 {rewrites | wraps, "", (*Invocation).runOperands},
	"mv":                          {0, "n,dry-run", (*Invocation).inspectMove},
	"read-tree":                   {rewrites | fromTop, "index-output=w prefix=", nil},
	"reset":                       {rewrites, pathspecs + "hard merge keep", (*Invocation).inspectReset},
	"restore":                     {rewrites, pathspecs + "s,source= S,staged W,worktree conflict=", (*Invocation).inspectRestore},
	"rm":                          {removes, pathspecs + "cached n,dry-run", (*Invocation).inspectRemove},

	// History.
	"mktag": writer, "replace": writer,
	"mktree": {0, "", (*Invocation).printHashes}, "write-tree": {0, "", (*Invocation).printHash},
	"cherry-pick": {rewrites, "output=w", nil}, "revert": {rewrites, "output=w", nil},
	"commit": {0, messages + pathspecs + `t,template=r C,reuse-message= c,reedit-message= author= date= fixup=
		squash= trailer= u,untracked-files?`, nil},
	"commit-tree":   {0, "p= m= F=r S?", (*Invocation).printHash},
	"merge":         {rewrites, messages + strategies + "into-name=", nil},
	"rebase":        {rewrites | movesHead, "x,exec=x " + strategies + "root onto= C= whitespace= empty= trailer= S,gpg-sign? r,rebase-merges?", (*Invocation).inspectRebase},
	"filter-branch": {rewrites | wraps, filterBranchOptions, (*Invocation).inspectFilterBranch},
	"filter-repo":   {rewrites | notBuiltIn, "refs= analyze dry-run source=r target=d", (*Invocation).inspectRewrite},
	"fast-import":   {fromTop, "export-marks=w export-pack-edges=w import-marks=r", (*Invocation).inspectFastImport},
	"history":       {rewrites | notBuiltIn, "update-refs= dry-run empty=", (*Invocation).inspectHistory},
	"replay":        {notBuiltIn, "ref= advance= revert= onto= contained ref-action= output=w", (*Invocation).inspectReplay},
	"subtree":       {rewrites | connects | notBuiltIn, "b,branch= P,prefix= m,message= annotate= onto=", (*Invocation).inspectSubtree},
	"bisect":        {traits: rewrites | movesHead | hasVerbs},
	"bisect log":    reader, "bisect terms": reader,
	"bisect reset":     {rewrites | movesHead, "", (*Invocation).inspectBisectReset},
	"bisect run":       {rewrites | movesHead | wraps, "", (*Invocation).runOperands},
	"bisect replay":    {rewrites | movesHead, "", (*Invocation).readOperands},
	"bisect visualize": {readOnly | wraps, "", (*Invocation).inspectBisectView},
	"bisect view":      {readOnly | wraps, "", (*Invocation).inspectBisectView},
	"notes":            {readOnly | hasVerbs, "ref=", nil},
	"notes add":        {0, messages, nil}, "notes append": {0, messages, nil}, "notes edit": {0, messages, nil},
	"notes copy": writer, "notes merge": writer, "notes prune": writer, "notes remove": writer,

	// Refs.
	"branch":        {0, branchOptions, (*Invocation).inspectBranch},
	"tag":           {0, messages + refFilters + "l,list d,delete v,verify n? u,local-user= trailer=", (*Invocation).inspectTag},
	"symbolic-ref":  {movesHead, "d,delete short m=", (*Invocation).inspectSymbolicRef},
	"update-ref":    {movesHead, "stdin m=", (*Invocation).inspectUpdateRef},
	"refs":          {readOnly | hasVerbs | notBuiltIn, refFilters, (*Invocation).printRefs},
	"refs create":   {0, "message=", (*Invocation).inspectUpdateRef},
	"refs update":   {0, "message=", (*Invocation).inspectUpdateRef},
	"refs delete":   {0, "message=", (*Invocation).inspectUpdateRef},
	"refs rename":   {movesHead, "message=", (*Invocation).inspectRefsRename},
	"refs migrate":  {0, "dry-run ref-format=", (*Invocation).inspectRewrite},
	"refs optimize": writer, "pack-refs": writer,
	"reflog":        {readOnly | hasVerbs, diffOptions, nil},
	"reflog expire": {0, "expire= expire-unreachable= all n,dry-run", (*Invocation).inspectReflog},
	"reflog delete": {0, "n,dry-run", (*Invocation).inspectReflog},
	"reflog drop":   {0, "all", (*Invocation).inspectReflog},
	"reflog write":  {0, "", (*Invocation).inspectReflog},

	// The stash.
	"stash":      {rewrites | hasVerbs, stashPushOptions, (*Invocation).inspectStashPush},
	"stash list": differ, "stash show": lister,
	"stash store":  {0, "m,message=", (*Invocation).inspectStashPush},
	"stash create": {0, "", (*Invocation).printHash},
	"stash apply":  {rewrites, "label-ours= label-theirs= label-base=", (*Invocation).inspectStashEntry},
	"stash pop":    {rewrites, "", (*Invocation).inspectStashEntry},
	"stash branch": {rewrites | movesHead, "", (*Invocation).inspectStashEntry},
	"stash drop":   {0, "", (*Invocation).inspectStashEntry},
	"stash clear":  {0, "", (*Invocation).inspectStashClear},
	"stash export": {0, "to-ref=", (*Invocation).inspectStashExport},

	// Worktrees, submodules and new repositories.
	"worktree":        {traits: hasVerbs},
	"worktree list":   {readOnly, "expire=", (*Invocation).printWorktrees},
	"worktree add":    {0, "f,force b= B= d,detach orphan reason=", (*Invocation).inspectWorktreeAdd},
	"worktree remove": {0, "", (*Invocation).inspectWorktreeRemove},
	"worktree move":   {0, "", (*Invocation).inspectWorktreeMove},
	"worktree lock":   {0, "reason=", (*Invocation).inspectWorktreeLock},
	"worktree unlock": {0, "", (*Invocation).inspectWorktreeLock},
	"worktree repair": {0, "", (*Invocation).inspectWorktreeRepair},
	"init":            {standalone, initOptions, (*Invocation).inspectInit},
	"init-db":         {standalone, initOptions, (*Invocation).inspectInit},
	"clone":           {standalone | connects, cloneOptions, (*Invocation).inspectClone},
	"for-each-repo":   {readOnly | wraps, "config=", (*Invocation).inspectForEachRepo},
	"submodule":       {traits: readOnly | hasVerbs},
	"submodule add":   {adds | connects, "b,branch= name= reference= ref-format= depth=", (*Invocation).inspectSubmoduleAdd},
	"submodule init":  writer, "submodule sync": writer, "submodule absorbgitdirs": writer,
	"submodule set-url": writer, "submodule set-branch": writer, "submodule deinit": {traits: removes},
	"submodule update":  {traits: rewrites | connects},
	"submodule foreach": {readOnly | wraps, "", (*Invocation).inspectSubmoduleForeach},

	// Remotes.
	"fetch":        {connects, fetchOptions, (*Invocation).inspectFetch},
	"pull":         {rewrites | connects, pullOptions, (*Invocation).inspectFetch},
	"push":         {connects, pushOptions, (*Invocation).inspectPush},
	"send-pack":    {connects, pushOptions, (*Invocation).inspectPush},
	"receive-pack": {standalone, "", (*Invocation).inspectReceivePack},
	"fetch-pack":   {connects, "upload-pack= exec=", (*Invocation).inspectQuery},
	"ls-remote":    {readOnly | connects, "upload-pack= exec= o,server-option= sort=", (*Invocation).inspectQuery},
	"request-pull": {traits: readOnly | connects},
	"upload-pack":  detached, "upload-archive": detached,
	"backfill":            {traits: connects | notBuiltIn},
	"remote":              {traits: readOnly | connects | hasVerbs},
	"remote add":          {connects, "mirror? t,track= m,master=", (*Invocation).inspectRemoteAdd},
	"remote set-url":      {0, "push add delete", (*Invocation).inspectRemoteChange},
	"remote rename":       {0, "", (*Invocation).inspectRemoteChange},
	"remote remove":       {0, "", (*Invocation).inspectRemoteChange},
	"remote rm":           {0, "", (*Invocation).inspectRemoteChange},
	"remote set-head":     {traits: connects},
	"remote prune":        {connects, "n,dry-run", (*Invocation).inspectRemoteUpdate},
	"remote update":       {connects, "p,prune", (*Invocation).inspectRemoteUpdate},
	"remote set-branches": {0, "", (*Invocation).inspectRemoteChange},
	"send-email": {connects | notBuiltIn, "to-cmd=p cc-cmd=p header-cmd=p sendmail-cmd=p smtp-server= to= cc=",
		(*Invocation).readOperands},

	// Helpers that do what other subcommands do, with other arguments.
	"bisect--helper": internal, "checkout--worker": internal, "credential-cache--daemon": internal,
	"difftool--helper": internal, "env--helper": internal, "remote-ext": internal, "remote-fd": internal,
	"submodule--helper": internal, "upload-archive--writer": internal,

	// Configuration and upkeep.
	"fsck-objects": writer, "fsmonitor--daemon": writer,
	"config": {0, configOptions, (*Invocation).inspectConfig},
	"prune":  writer, "prune-packed": writer, "unpack-objects": writer, "update-server-info": writer,
	"gc":                     {fromTop, "expire-to=w", (*Invocation).inspectExpiry},
	"repack":                 {fromTop, "expire-to=w filter-to=w filter=", nil},
	"commit-graph":           {fromTop, "object-dir=d", nil},
	"multi-pack-index":       {fromTop, "object-dir=d", nil},
	"hook":                   {hasVerbs, "to-stdin=r", nil},
	"hook list":              reader,
	"instaweb":               {notBuiltIn, "d,httpd=p", nil},
	"maintenance":            {hasVerbs, "", (*Invocation).inspectExpiry},
	"maintenance start":      {0, "scheduler=", (*Invocation).inspectRegistration},
	"maintenance register":   {0, "config-file=", (*Invocation).inspectRegistration},
	"maintenance unregister": {0, "config-file=", (*Invocation).inspectRegistration},
	"lfs":                    {adds | connects | hasVerbs | notBuiltIn, "", (*Invocation).mentionArguments},
	"lfs env":                reader, "lfs ls-files": reader, "lfs status": reader, "lfs version": reader,
	"lfs install":   {0, "", (*Invocation).inspectLFSSetup},
	"lfs uninstall": {0, "", (*Invocation).inspectLFSSetup},
	"lfs update":    {0, "", (*Invocation).inspectLFSSetup},
	"lfs migrate":   {rewrites, "include-ref= exclude-ref= I,include= X,exclude= above= object-map=w", (*Invocation).inspectRewrite},
}
