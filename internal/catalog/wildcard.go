package catalog

// bypasses returns a test of whether a table may show, unrestricted, rows that the role restricts
// under another name. A wildcard does not grant such a table.
func (a *access) bypasses(role Role) func(*entry) bool {
	if len(role.Hide)+len(role.Mask)+len(role.Rows)+len(role.Columns) == 0 {
		return func(*entry) bool { return false }
	}
	beneathRules := map[*entry]bool{}
	for e := range a.rules {
		markBeneath(e, beneathRules)
	}
	var bypasses func(e *entry, seen map[*entry]bool) bool
	bypasses = func(e *entry, seen map[*entry]bool) bool {
		if a.rules[e] != nil || seen[e] {
			return false
		}
		if e.Indirect || beneathRules[e] {
			return true
		}
		seen[e] = true
		for _, read := range readsOf(e) {
			if read == e && e.beneath.Indirect || bypasses(read, seen) {
				return true
			}
		}
		return false
	}
	return func(e *entry) bool { return bypasses(e, map[*entry]bool{}) }
}

func markBeneath(e *entry, marked map[*entry]bool) {
	for _, read := range readsOf(e) {
		if !marked[read] {
			marked[read] = true
			markBeneath(read, marked)
		}
	}
}

// readsOf gives what a dataset reads. For one whose SQL is refused, that is every table that it mentions.
func readsOf(e *entry) []*entry {
	if e.dataset == nil {
		return nil
	}
	reads, _ := e.reads() // defining the dataset reports the mistake
	return reads
}
