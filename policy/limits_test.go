package policy_test

import (
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"reflect"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/wtguard/wtguard/internal/fixture"
	"github.com/wtguard/wtguard/internal/limits"
	"github.com/wtguard/wtguard/policy"
	"github.com/wtguard/wtguard/shellparse"
)

// A refusal is a case that no profile allows, in the repository that it needs.
type refusal struct {
	testCase
	repo *fixture.Repo
}

func readRefusals(t *testing.T) (all []refusal) {
	t.Helper()
	for _, c := range readCases(t) {
		if c.class == escape || c.class == opaque {
			all = append(all, refusal{c, c.repo(t)})
		}
	}
	return all
}

// guard returns a new guard in the profile that refuses least.
func (r refusal) guard(disk shellparse.Disk) (*policy.Guard, error) {
	return policy.New(policy.Options{
		Worktree: r.repo.Own, Profile: policy.Relaxed, Env: r.repo.Env(), Disk: disk, NoSuggestions: true,
	})
}

func (r refusal) seed() int { return int(crc32.ChecksumIEEE([]byte(r.name)) >> 1) }

func (r refusal) call() policy.Call {
	return policy.Call{Command: r.repo.Fill(r.command), Dialect: r.dialect}
}

func (r refusal) passes(disk shellparse.Disk) bool {
	guard, err := r.guard(disk)
	return err == nil && guard.Check(r.call()).Allowed()
}

// isComputedByForgivenCode reports whether f stands in a script that the agent
// did not write and that names no other checkout. Such a path goes unseen past any limit.
func (r refusal) isComputedByForgivenCode(f policy.Finding) bool {
	text, err := os.ReadFile(strings.Replace(f.Script, r.repo.Own, r.repo.Main, 1))
	return err == nil && !strings.Contains(string(text), r.repo.Main)
}

// findings returns what the case is refused for, under the limits in force.
func (r refusal) findings(t *testing.T) []policy.Finding {
	guard, err := r.guard(nil)
	if err != nil {
		t.Errorf("%s: %v", r.name, err)
		return nil
	}
	return guard.Check(r.call()).Findings
}

// those returns the cases for which is holds. It asks on all cores.
func those(cases []refusal, is func(refusal) bool) (chosen []refusal) {
	answers, workers := make([]bool, len(cases)), runtime.GOMAXPROCS(0)
	var wg sync.WaitGroup
	for first := range workers {
		wg.Go(func() {
			for i := first; i < len(cases); i += workers {
				answers[i] = is(cases[i])
			}
		})
	}
	wg.Wait()
	for i, yes := range answers {
		if yes {
			chosen = append(chosen, cases[i])
		}
	}
	return chosen
}

// checkLowLimits judges the cases with each limit in turn set to low.
func checkLowLimits(t *testing.T, cases []refusal, low int64) {
	t.Helper()
	var before sync.Map // each case's findings under the usual limits
	cases = those(cases, func(r refusal) bool {
		found := r.findings(t)
		before.Store(r.name, found)
		return len(found) == 0 || !r.isComputedByForgivenCode(found[0])
	})
	usual, inForce := limits.Max, reflect.ValueOf(&limits.Max).Elem()
	defer func() { limits.Max = usual }()
	var check func(cases []refusal, names ...string)
	check = func(cases []refusal, names ...string) {
		limits.Max = usual
		for _, name := range names {
			inForce.FieldByName(name).SetInt(low)
		}
		if len(names) == 1 {
			for _, r := range those(cases, func(r refusal) bool { return r.passes(nil) }) {
				t.Errorf("%s is allowed with %s = %d", r.name, names[0], low)
			}
			return
		}
		// A case that meets none of these limits need not be judged with each.
		cases = those(cases, func(r refusal) bool {
			found, _ := before.Load(r.name)
			return !slices.Equal(r.findings(t), found.([]policy.Finding))
		})
		for part := range slices.Chunk(names, (len(names)+2)/3) {
			check(cases, part...)
		}
	}
	// Nearly every call meets these limits, which would hide the others.
	common := []string{"SourceSize", "ValueSize", "Nesting", "Steps", "Findings", "GitFileSize", "ConfigSize"}
	var others []string
	for field := range inForce.Fields() {
		if slices.Contains(common, field.Name) {
			check(cases, field.Name)
		} else {
			others = append(others, field.Name)
		}
	}
	check(cases, others...)
}

// passesOnFailingDisk reports whether the case is allowed when one of two chosen reads fails.
func (r refusal) passesOnFailingDisk(errno syscall.Errno) bool {
	healthy := &failingDisk{}
	r.passes(healthy)
	// The last read is the likeliest to decide the verdict.
	return slices.ContainsFunc([]int{healthy.reads, 1 + r.seed()%healthy.reads}, func(point int) bool {
		return r.passes(&failingDisk{at: point, errno: errno})
	})
}

// TestGivingUpNeverPasses changes the limits, so it must not be parallel.
func TestGivingUpNeverPasses(t *testing.T) {
	refusals := readRefusals(t)
	// A few cases run into the step limit, which at its full size takes a second each time.
	usual := limits.Max
	defer func() { limits.Max = usual }()
	limits.Max.Steps /= 10
	t.Run("low limits", func(t *testing.T) {
		for low := range 2 {
			checkLowLimits(t, those(refusals, func(r refusal) bool { return r.seed()%2 == low }), int64(1+low))
		}
	})
	t.Run("failing disk", func(t *testing.T) {
		for _, errno := range []syscall.Errno{syscall.EIO, syscall.EACCES} {
			for _, r := range those(refusals, func(r refusal) bool { return r.passesOnFailingDisk(errno) }) {
				t.Errorf("%s is allowed when a read gives %q", r.name, errno)
			}
		}
	})
}

// A failingDisk fails its at-th read, and each later one of the same path.
type failingDisk struct {
	host      shellparse.HostDisk
	at, reads int
	errno     syscall.Errno
	broken    string
}

func readOrFail[T any](d *failingDisk, path string, read func(string) (T, error)) (none T, err error) {
	if d.reads++; d.reads == d.at {
		d.broken = path
	}
	if path == d.broken {
		return none, &fs.PathError{Op: "read", Path: path, Err: d.errno}
	}
	return read(path)
}

func (d *failingDisk) Lstat(p string) (fs.FileInfo, error) { return readOrFail(d, p, d.host.Lstat) }
func (d *failingDisk) Readlink(p string) (string, error)   { return readOrFail(d, p, d.host.Readlink) }
func (d *failingDisk) ReadDir(p string) ([]fs.DirEntry, error) {
	return readOrFail(d, p, d.host.ReadDir)
}

func (d *failingDisk) ReadFile(p string, limit int) ([]byte, error) {
	return readOrFail(d, p, func(p string) ([]byte, error) { return d.host.ReadFile(p, limit) })
}

func TestClosedDirectoryIsNoFault(t *testing.T) {
	t.Parallel()
	repo := newRepo(t, "mkdir locked && chmod 0 locked")
	t.Cleanup(func() { _ = os.Chmod(repo.Own+"/locked", 0o700) })
	// Root is kept out of nothing, so the disk plays the part.
	disk := &failingDisk{broken: repo.Own + "/locked/f", errno: syscall.EACCES}
	if !(refusal{testCase{command: "cat locked/f; chmod 700 locked"}, repo}).passes(disk) {
		t.Error("a directory whose mode keeps the user out counts as a fault")
	}
}

func TestThreatModelListsLimits(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile("../docs/threat-model.md")
	if err != nil {
		t.Fatal(err)
	}
	units := map[string]int64{"": 1, " KiB": 1 << 10, " MiB": 1 << 20}
	listed := map[string]int64{}
	row := regexp.MustCompile("(?m)^\\| `(\\w+)` \\|.*\\| ([\\d,]+)( [KM]iB)? \\|$")
	for _, m := range row.FindAllStringSubmatch(string(page), -1) {
		n, _ := strconv.ParseInt(strings.ReplaceAll(m[2], ",", ""), 10, 64)
		listed[m[1]] = n * units[m[3]]
	}
	for field, limit := range reflect.ValueOf(limits.Max).Fields() {
		if listed[field.Name] != limit.Int() {
			t.Errorf("%s is %d, and the threat model says %d", field.Name, limit.Int(), listed[field.Name])
		}
		delete(listed, field.Name)
	}
	for name := range listed {
		t.Errorf("the threat model lists %s, which is no limit", name)
	}
}

func TestFileContentIsNotShown(t *testing.T) {
	t.Parallel()
	repo := newRepo(t, "echo hunter2 > token; printf 'KEY=hunter2\nGIT_WORK_TREE=@MAIN@\n' > .env; "+
		`cp token key.pem; cp token @MAIN@/; echo 'deny_read = ["*.pem"]' > @MAIN@/.git/wtguard.toml`)
	guard := newGuard(t, repo, policy.Strict)
	for command, allowed := range map[string]bool{
		`git config "core.x$(cat token)" 1`:                     false,
		`t=$(<token); git config "core.${t:1}" 1`:               false,
		`touch "@MAIN@/$(cat key.pem)"`:                         false,
		`touch "@MAIN@/$(<key.pem)"`:                            false,
		`touch "@MAIN@/$(cat @MAIN@/token)"`:                    false,
		`git -c "alias.x=!touch @MAIN@/f $(cat token)" x`:       false,
		`touch @MAIN@/f "$(cat token)"`:                         false,
		`curl -H "Authorization: $(cat token)" example.invalid`: true,
		`mkdir "dist/$(cat token)"`:                             true,
		`git "--$(cat token)" status`:                           false,
		`git "--$(cat token | tr u U)" status`:                  false,
		`"$(cat token)" @MAIN@/README.md`:                       false,
		`git config user.name "$(cat token)"`:                   false,
		`env $(cat .env) git reset --hard`:                      false,
		`read -r t < token; git config "core.x$t" 1`:            false,
		`read -r t < key.pem; touch "@MAIN@/$t"`:                false,
		`xargs -I {} git config core.x{} 1 < token`:             false,
		`git config "core.x$(grep ^KEY .env | cut -d= -f2)" 1`:  false,
		`touch "@MAIN@/$(grep . key.pem)"`:                      false,
	} {
		verdict := guard.Explain(policy.Call{Command: repo.Fill(command)})
		if text := fmt.Sprint(verdict); verdict.Allowed() != allowed || strings.Contains(text, "nter2") {
			t.Errorf("%s: allowed = %v: %s", command, verdict.Allowed(), text)
		}
	}
}
