package api

import "time"

// Schedule has a server make a report's editions, and deliver them.
type Schedule struct {
	// Report is a ref. Cron has five fields, in the configured time zone.
	Report string `yaml:"report"`
	Cron   string `yaml:"cron"`
	// As is the principal under whose grant it runs.
	As string `yaml:"as"`
	// Owner is the address that is told of an edition that is held.
	Owner   string   `yaml:"owner"`
	Email   []string `yaml:"email"`
	Webhook string   `yaml:"webhook"`
}

// Mail is how to send it.
type Mail struct {
	// URL is smtp://USER:PASSWORD@HOST:PORT, which needs STARTTLS unless the host is loopback, or smtps://.
	URL  string `yaml:"url"`
	From string `yaml:"from"`
}

// The statuses of a [Delivery].
const (
	DeliveryDue    = "due"
	DeliveryHeld   = "held"
	DeliveryFailed = "failed"
	DeliverySent   = "sent"
	// DeliveryRetracted is that of an edition whose recipients have been told so.
	DeliveryRetracted = "retracted"
)

// Delivery is what has become of a schedule's edition for one date.
type Delivery struct {
	Schedule string `json:"schedule"`
	AsOf     string `json:"as_of"`
	Status   string `json:"status"`
	// Ref is set once the edition has been published.
	Ref string `json:"report_ref,omitempty"`
	// Reason says why it is held, or what has failed. NextTry is when a server tries again.
	Reason  string    `json:"reason,omitempty"`
	NextTry time.Time `json:"next_try,omitzero"`
}

// Deliveries has the latest first.
type Deliveries struct {
	Deliveries []Delivery `json:"deliveries"`
	// NotYetRun names the schedules that have none.
	NotYetRun []string `json:"not_yet_run,omitempty"`
}

// IsWaiting reports whether a server has more to do for it.
func (d Delivery) IsWaiting() bool { return d.Status != DeliverySent && d.Status != DeliveryRetracted }
