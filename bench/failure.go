package main

// failure is the first error of a benchmark, on its way up from [check] to [catch]. Deferred clean-up runs on the way.
type failure struct{ cause error }

// check ends the benchmark at an error. Call it only on the benchmark's own goroutine.
func check(err error) {
	if err != nil {
		panic(failure{err})
	}
}

// must is [check] for a call that also gives a value.
func must[T any](value T, err error) T {
	check(err)
	return value
}

// catch makes the failure its caller's error.
func catch(err *error) {
	switch stopped := recover().(type) {
	case nil:
	case failure:
		*err = stopped.cause
	default:
		panic(stopped)
	}
}
