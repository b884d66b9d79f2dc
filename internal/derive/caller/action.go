package caller

import "github.com/rowseal/rowseal/internal/evidence"

// Action is a kind of call. Declare each once, with [NewAction], beside the code that does it.
type Action struct {
	// Name is the tool in the audit log.
	Name   string
	Effect Effect
	// IsPrivate keeps its arguments from auditors.
	IsPrivate bool
}

// Effect is what an action does to the data and the store.
type Effect uint8

// The effects.
const (
	// Acts is for an action that makes or changes something.
	Acts Effect = iota
	// Reviews is for one that gives no data, so its entry may be written a moment after its reply.
	Reviews
	// Looks is for one that only shows what is stored, or the tables.
	Looks
)

// actions is filled while packages are initialised. The store logs its own pins.
var actions = map[string]Action{evidence.PinTool: {Effect: Looks}}

// NewAction declares an action.
func NewAction(name string, effect Effect) Action {
	actions[name] = Action{Name: name, Effect: effect}
	return actions[name]
}

// NewPrivateAction declares one whose arguments may have a proposal's words.
func NewPrivateAction(name string) Action {
	actions[name] = Action{Name: name, IsPrivate: true}
	return actions[name]
}

// ActionOf returns the action that has a name in the log. One that nobody declared acts.
func ActionOf(name string) Action {
	action := actions[name]
	action.Name = name
	return action
}
