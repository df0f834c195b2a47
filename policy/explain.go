package policy

import (
	"slices"

	"github.com/wtguard/wtguard/shellparse"
)

// maxSteps bounds an explanation, which is for people.
const maxSteps = 2000

// beginStep starts the explanation of a program run and returns its index, or -1.
func (j *judge) beginStep(c *shellparse.Command) int {
	if !j.explains || len(j.steps) == maxSteps {
		return -1
	}
	step := Step{Dir: c.Dir().Word.String(), Effects: []Effect{}}
	for _, arg := range c.Args {
		step.Args = append(step.Args, arg.Word.String())
	}
	j.steps = append(j.steps, step)
	return len(j.steps) - 1
}

// note adds an effect to the step of the running program, or to one of the shell's own.
func (j *judge) note(action, target, owner string) {
	if !j.explains {
		return
	}
	effect := Effect{Action: action, Target: target, Owner: owner}
	switch {
	case j.running == nil && len(j.steps) < maxSteps:
		j.steps = append(j.steps, Step{Args: []string{}, Effects: []Effect{effect}})
	case j.running != nil && j.running.step >= 0:
		if step := &j.steps[j.running.step]; len(step.Effects) < maxSteps && !slices.Contains(step.Effects, effect) {
			step.Effects = append(step.Effects, effect)
		}
	}
}

// distinctSteps drops the repetitions that come from tracing a step once for each alternative.
func distinctSteps(steps []Step) (distinct []Step) {
	for _, step := range steps {
		if !slices.ContainsFunc(distinct, func(s Step) bool {
			return s.Dir == step.Dir && slices.Equal(s.Args, step.Args) && slices.Equal(s.Effects, step.Effects)
		}) {
			distinct = append(distinct, step)
		}
	}
	return distinct
}
