package rule

import "testing"

func TestWhatIsHiddenFollowsFromTheTypes(t *testing.T) {
	r := &Rule[any]{Code: "odd", Doc: "something is odd", Advice: "Look again."}
	for _, c := range []struct {
		text       Text
		said, safe string
	}{
		{Say("%s has %s", Name("orders"), Count(1200).Of("row")), "orders has 1,200 rows", "orders has 1,200 rows"},
		{Say("it has %s", Value("o'hara")), "it has 'o''hara'", ""},
		{Say("it has %s", Values([]string{"a", "b"}, " or ")), "it has 'a' or 'b'", ""},
		{Say("%s", Say("it ends on %s", "2025-06-09")), "it ends on 2025-06-09", ""},
		{Say("the largest is %d", 7), "the largest is 7", ""},
	} {
		w := r.Warning(Finding{Message: c.text, Hint: c.text}, "")
		wantMessage, wantHint := c.safe, c.safe
		if c.safe == "" {
			wantMessage, wantHint = r.Doc, r.Advice
		}
		safe, has := w.WithoutValues()
		if w.Message != c.said || !has || safe.Message != wantMessage || safe.Hint != wantHint {
			t.Errorf("%q becomes %q, %q", w.Message, safe.Message, safe.Hint)
		}
	}
}

func TestRulesRunInTheirOrder(t *testing.T) {
	var set Set[any]
	set.Add(&Rule[any]{Code: "late", Order: 2})
	set.Add(&Rule[any]{Code: "early", Order: 1})
	if set[0].Code != "early" || set.Find("late") != set[1] || set.Find("other") != nil {
		t.Error(set)
	}
}
