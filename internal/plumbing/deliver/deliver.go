// Package deliver sends a message by e-mail, with [Mail], or to a webhook of Slack or Teams, with [Post]. Its text stays text in both.
package deliver

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/wneessen/go-mail"

	"github.com/rowseal/rowseal/internal/plumbing/jsontext"
)

// Message may have a Link, and a Page of HTML, which is attached to an e-mail.
type Message struct {
	Subject, Text, Link string
	Page                []byte
}

const patience = 30 * time.Second

// IsLoopback reports whether an address is of this machine.
func IsLoopback(u *url.URL) bool {
	return u.Hostname() == "localhost" || net.ParseIP(u.Hostname()).IsLoopback()
}

// CheckServer refuses what is no address of a mail server.
func CheckServer(address string) error {
	_, err := clientOf(address)
	return err
}

func clientOf(address string) (*mail.Client, error) {
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "smtp" && u.Scheme != "smtps" { // the error would quote a password
		return nil, errors.New("it is no smtp:// or smtps:// URL")
	}
	options, port := []mail.Option{mail.WithTimeout(patience)}, 587
	switch {
	case u.Scheme == "smtps":
		options, port = append(options, mail.WithSSL()), 465
	case IsLoopback(u):
		options = append(options, mail.WithTLSPolicy(mail.NoTLS))
	}
	if given, err := strconv.Atoi(u.Port()); err == nil {
		port = given
	}
	if password, has := u.User.Password(); has {
		method := mail.SMTPAuthAutoDiscover
		if u.Scheme == "smtp" && IsLoopback(u) {
			method = mail.SMTPAuthPlain
		}
		options = append(options, mail.WithSMTPAuth(method), mail.WithUsername(u.User.Username()), mail.WithPassword(password))
	}
	return mail.NewClient(u.Hostname(), append(options, mail.WithPort(port))...)
}

// Mail sends a message to one address.
func Mail(ctx context.Context, server, from, to string, m Message) error {
	client, err := clientOf(server)
	if err != nil {
		return err
	}
	message := mail.NewMsg()
	if err := errors.Join(message.From(from), message.To(to)); err != nil {
		return err
	}
	message.Subject(strings.Join(strings.Fields(m.Subject), " "))
	message.SetBodyString(mail.TypeTextPlain, strings.TrimSpace(m.Text+"\n\n"+m.Link))
	if m.Page != nil {
		if err := message.AttachReader("report.html", bytes.NewReader(m.Page)); err != nil {
			return err
		}
	}
	return client.DialAndSendWithContext(ctx, message)
}

// longestPosted is in characters. Teams refuses a message of over 28 KB, and the text is in this one twice.
const longestPosted = 3000

var forSlack = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

// Post sends Slack's text and Teams' card in one body, of which each takes its own. Neither is read as markup.
func Post(ctx context.Context, address string, m Message) error {
	text := m.Subject + "\n\n" + m.Text
	if letters := []rune(text); len(letters) > longestPosted {
		text = string(letters[:longestPosted]) + "…\n\n(This is cut short. The report has more, and may have notes on these figures.)"
	}
	text = strings.TrimSpace(text + "\n\n" + m.Link)
	type object = map[string]any
	block := object{"type": "RichTextBlock", "inlines": []object{{"type": "TextRun", "text": text}}}
	card := object{"type": "AdaptiveCard", "version": "1.2", "body": []object{block}}
	body := object{
		"text": forSlack.Replace(text), "mrkdwn": false, "unfurl_links": false,
		"type": "message", "attachments": []object{{"contentType": "application/vnd.microsoft.card.adaptive", "content": card}},
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(jsontext.Of(body)))
	if err != nil {
		return errors.New("its URL is malformed")
	}
	request.Header.Set("Content-Type", "application/json")
	client := &http.Client{Timeout: patience, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	if err != nil {
		return errors.Unwrap(err) // without the URL, which is a secret
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("it answered with the status %d", response.StatusCode)
	}
	return nil
}
