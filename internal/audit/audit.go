// Package audit replays the calls in agent transcripts through the policy, to
// tell afterwards whether an agent left its worktree. It runs none of them.
//
// A call is judged against today's disk, corrected by what is known of its time:
// deleted worktrees are rebuilt, the stash is left out, and the worktrees and
// directories that earlier calls of the transcript made are taken into account.
// Scripts, symlinks, git's config and the branches of other checkouts are today's.
package audit

import (
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/wtguard/wtguard/internal/agent/clients"
	"github.com/wtguard/wtguard/internal/paths"
	"github.com/wtguard/wtguard/internal/state"
	"github.com/wtguard/wtguard/internal/transcript"
	"github.com/wtguard/wtguard/policy"
)

// Options selects the calls to judge, and says how. The zero value judges them
// all under the strict profile.
type Options struct {
	Profile policy.Profile
	// ForceProfile puts Profile above the one that the user has configured.
	ForceProfile bool
	// FailOn says which calls are findings. The others that the hook would refuse are notes.
	FailOn Threshold
	// Worktree and Main are the absolute roots of the agent's checkout and of
	// the main one, as the transcripts spell them. They need not exist. If
	// empty, they are worked out.
	Worktree, Main string
	// Dir, if set, is an absolute path in a repository that deleted worktrees may have belonged to.
	Dir string
	// Only, if set, selects the calls of the agent whose worktree has this root,
	// or who added that worktree from the main checkout.
	Only string
	// Since, if set, leaves out earlier calls. One without a time is kept.
	Since time.Time
	// Env is the auditor's environment, as "NAME=value". Only what describes the
	// machine, such as HOME and PATH, is taken to have been the agent's too.
	Env []string
	// Progress, if set, is told how many bytes have been read in all. It is not
	// called concurrently.
	Progress func(bytes int64)
}

const (
	// Calls go to the judges in batches, which end at either limit.
	batchCalls = 64
	batchSize  = 256 << 10
	// maxReaders bounds the memory that the readers' buffers take together.
	maxReaders = 8
	// maxDamage is how many damaged records of one transcript are listed.
	maxDamage = 100
)

// An auditor is one run of the audit.
type auditor struct {
	Options
	sources    []Source
	executable string

	disk   *cachedDisk
	sites  cache[clue, site]
	guards cache[sceneKey, *policy.Guard]
	// verdicts spares tracing again what agents repeat: their builds, tests and git commands.
	verdicts cache[verdictKey, verdict]
	mkdirs   cache[mkdirKey, []string]
	// sessions holds what each session added, by its first transcript.
	sessions cache[string, added]
	// supervised holds the hook's record of confined calls, by worktree.
	supervised cache[string, state.Supervised]
	ledger     *ledger

	progress  sync.Mutex
	bytesRead int64
}

// Run audits the sources. What cannot be read is in the report's Damage.
func Run(sources []Source, opts Options) Report {
	a := &auditor{Options: opts, sources: byOrigin(sources), disk: &cachedDisk{}}
	a.ledger = &ledger{entries: map[key]entry{}, sites: map[site]int32{}, notes: map[int][]Note{}}
	a.executable, _ = os.Executable() // Without it, the policy has one trusted file fewer.
	for _, root := range []*string{&a.Worktree, &a.Main, &a.Only} {
		if isPath(*root) {
			*root = a.resolve(*root)
		}
	}

	cores := runtime.GOMAXPROCS(0)
	batches := make(chan []task, cores)
	var readers, judges sync.WaitGroup
	var started atomic.Int64
	for range min(cores, maxReaders, len(sources)) {
		readers.Go(func() {
			for n := int(started.Add(1)); n <= len(sources); n = int(started.Add(1)) {
				a.read(n-1, batches)
			}
		})
	}
	for range cores {
		judges.Go(func() {
			for batch := range batches {
				for i := range batch {
					a.judge(&batch[i])
				}
			}
		})
	}
	readers.Wait()
	close(batches)
	judges.Wait()

	report := a.ledger.report(a.sources)
	report.Since = a.Since
	return report
}

// read sends the calls of one source to the judges.
func (a *auditor) read(source int, batches chan<- []task) {
	batch := make([]task, 0, batchCalls)
	size, history := 0, a.newHistory(a.sources[source].Path)
	damage := damageLog{ledger: a.ledger, file: a.sources[source].Name}
	err := a.stream(a.sources[source], transcript.Handler{
		Call: func(c transcript.Call) {
			t := history.next(c)
			t.key, t.source = keyOf(c), source
			selected := a.selects(&t)
			if !a.ledger.claim(&t, selected) || !selected || !t.scene.isolated() {
				return
			}
			batch = append(batch, t)
			for _, call := range c.Calls {
				size += len(call.Command)
			}
			if len(batch) == batchCalls || size >= batchSize {
				batches <- batch
				batch, size = make([]task, 0, batchCalls), 0
			}
		},
		Leave: func(c transcript.Call) {
			if t := history.next(c); a.concerns(t) {
				a.ledger.addNote(source, Note{
					File: a.sources[source].Name, Record: c.Record, Tool: c.Tool, Time: c.Time,
					Worktree: t.scene.root, Key: keyOf(c).String(), Message: "the agent left its worktree",
				})
			}
		},
		Damage: func(d transcript.Damage) {
			if d.Call == nil || a.concerns(history.next(*d.Call)) {
				damage.add(d)
			}
		},
	})
	batches <- batch
	damage.close(err)
}

func (a *auditor) stream(s Source, h transcript.Handler) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("a bug in wtguard stopped the reading: %v", cause)
		}
	}()
	file, err := s.Open()
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = clients.Transcripts().Read(countingReader{file, a}, s.Path, h)
	return err
}

// concerns reports whether a call is selected, and its agent is guarded or may have been.
func (a *auditor) concerns(t task) bool { return a.selects(&t) && t.scene.standing != notIsolated }

func (a *auditor) selects(t *task) bool {
	if !t.Time.IsZero() && t.Time.Before(a.Since) {
		return false
	}
	if a.Only == "" {
		return true
	}
	// A call whose place is not recorded may have been this agent's.
	mayBeInside := t.scene.standing == notPlaced && (t.scene.root == "" || paths.Contains(a.Only, t.scene.root))
	addedIt := t.scene.inMain && slices.Contains(t.scratch, a.Only)
	return t.scene.root == a.Only || mayBeInside || addedIt || a.sharesWorktree(t.scene.site, a.Only)
}

type countingReader struct {
	io.Reader
	auditor *auditor
}

func (r countingReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	if a := r.auditor; a.Progress != nil {
		a.progress.Lock()
		defer a.progress.Unlock()
		a.bytesRead += int64(n)
		a.Progress(a.bytesRead)
	}
	return n, err
}

// A damageLog lists the damage in one transcript, and sums up what passes maxDamage.
type damageLog struct {
	ledger *ledger
	file   string
	count  int
	rest   Damage
}

func (l *damageLog) add(d transcript.Damage) {
	if l.count++; l.count <= maxDamage {
		l.ledger.addDamage(Damage{l.file, d.Record, d.Reason, d.LosesCalls})
		return
	}
	l.rest.Record, l.rest.LosesCalls = d.Record, l.rest.LosesCalls || d.LosesCalls
}

// close ends the log, with the error that ended the reading.
func (l *damageLog) close(err error) {
	if l.count > maxDamage {
		l.rest.File, l.rest.Reason = l.file, fmt.Sprintf("%d more damaged records, up to this one", l.count-maxDamage)
		l.ledger.addDamage(l.rest)
	}
	if err != nil {
		l.ledger.addDamage(Damage{File: l.file, Reason: cause(err).Error(), LosesCalls: true})
	}
}
