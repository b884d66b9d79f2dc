package eval

import (
	"math/big"
	"slices"
)

// Comparison is a score beside an earlier one, case by case.
type Comparison struct {
	// Better and Worse have the IDs of the cases whose verdict has changed.
	Better []string `json:"better"`
	Worse  []string `json:"worse"`
	// Compared counts the cases that both have graded.
	Compared int `json:"compared"`
	// Chance is how often luck alone would give a split at least as uneven, by the sign test.
	Chance float64 `json:"chance"`
}

// Against passes over a case whose question is another now, and one that failed for a passing reason.
func (s *Score) Against(earlier *Score) *Comparison {
	c, before := &Comparison{Better: []string{}, Worse: []string{}}, map[[3]string]Verdict{}
	key := func(v Verdict, all []Verdict) [3]string {
		isOneOfSeveral := slices.ContainsFunc(all, func(other Verdict) bool { return other.ID == v.ID && other.Prediction != v.Prediction })
		if isOneOfSeveral {
			return [3]string{v.ID, v.Question, v.Prediction}
		}
		return [3]string{v.ID, v.Question}
	}
	for _, v := range earlier.Cases {
		before[key(v, earlier.Cases)] = v
	}
	for _, now := range s.Cases {
		was, isKnown := before[key(now, s.Cases)]
		if !isKnown || slices.Contains(passing, was.Code) || slices.Contains(passing, now.Code) {
			continue
		}
		c.Compared++
		if now.Correct && !was.Correct {
			c.Better = append(c.Better, now.ID)
		} else if was.Correct && !now.Correct {
			c.Worse = append(c.Worse, now.ID)
		}
	}
	c.Chance = signTest(len(c.Better), len(c.Worse))
	return c
}

func signTest(better, worse int) float64 {
	changed, ways := int64(better+worse), new(big.Int)
	for k := range int64(min(better, worse)) + 1 {
		ways.Add(ways, new(big.Int).Binomial(changed, k))
	}
	oneSided, _ := new(big.Rat).SetFrac(ways, new(big.Int).Lsh(big.NewInt(1), uint(changed))).Float64()
	return min(2*oneSided, 1)
}
