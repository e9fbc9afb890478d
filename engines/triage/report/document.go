package report

// Mail is what a message says about itself. Its sender can forge all of it but the
// topmost Received and Authentication entries, which the recipient's servers wrote.
type Mail struct {
	Subject    string    `json:"subject"`
	Date       string    `json:"date,omitempty"`
	MessageID  string    `json:"message_id,omitempty"`
	From       []Mailbox `json:"from"`
	ReplyTo    []Mailbox `json:"reply_to,omitempty"`
	ReturnPath string    `json:"return_path,omitempty"`
	To         []Mailbox `json:"to,omitempty" help:"To and Cc."`

	Disagreements  []string  `json:"disagreements,omitempty" help:"Which of reply_to, return_path, from_name and second_from name another domain than From."`
	Received       []Hop     `json:"received,omitempty" help:"The last server first."`
	Authentication []Verdict `json:"authentication,omitempty" help:"As the headers report it, topmost first. Nothing is verified."`
	Body           string    `json:"body" help:"The start of the decoded text. The whole of each body is a child."`
}

// The parts of a mail that can disagree with its From address.
const (
	ReplyToDiffers    = "reply_to"
	ReturnPathDiffers = "return_path"
	FromNameDiffers   = "from_name"
	SecondFromDiffers = "second_from"
)

// Mailbox is a mail address and the name that is shown for it.
type Mailbox struct {
	Name    string `json:"name,omitempty"`
	Address string `json:"address"`
}

// Hop is one Received header.
type Hop struct {
	From    string `json:"from,omitempty" help:"The name that the sending server gave."`
	Address string `json:"address,omitempty" help:"Its IP address."`
	By      string `json:"by,omitempty"`
	Time    string `json:"time,omitempty"`
}

// Verdict is what a server said of a mail's SPF, DKIM or DMARC.
type Verdict struct {
	Method string `json:"method"`
	Result string `json:"result"`
	Domain string `json:"domain,omitempty"`
	By     string `json:"by,omitempty"`
}

// Link is an address that a document leads to, or loads.
type Link struct {
	Kind       string `json:"kind" help:"link, form, redirect, frame, script, image, template, object or data."`
	Target     string `json:"target"`
	Text       string `json:"text,omitempty" help:"What the reader is shown."`
	Wrapped    string `json:"wrapped,omitempty" help:"The address as written, if a link-rewriting service wraps the target."`
	Misleading bool   `json:"misleading,omitempty" help:"It shows one site and leads to another."`
}

// The kinds of link.
const (
	LinkPlain    = "link"
	LinkForm     = "form"
	LinkRedirect = "redirect"
	LinkFrame    = "frame"
	LinkScript   = "script"
	LinkImage    = "image"
	LinkTemplate = "template"
	LinkObject   = "object"
	LinkData     = "data"
)

// Action is something that a document does, or asks its reader's program to do.
type Action struct {
	Kind      string `json:"kind" help:"javascript, launch, open, dde, macro_sheet, basic, equation, object_update, password_form or download."`
	Detail    string `json:"detail,omitempty"`
	Automatic bool   `json:"automatic,omitempty" help:"Opening the document sets it off."`
}

// The kinds of action.
const (
	ActionJavaScript   = "javascript"
	ActionLaunch       = "launch"
	ActionOpen         = "open"
	ActionDDE          = "dde"
	ActionMacroSheet   = "macro_sheet"
	ActionBasic        = "basic"
	ActionEquation     = "equation"
	ActionObjectUpdate = "object_update"
	ActionPasswordForm = "password_form"
	ActionDownload     = "download"
)

// Macro is a VBA module that has code.
type Macro struct {
	Module  string   `json:"module"`
	AutoRun []string `json:"auto_run,omitempty" help:"Its procedures that Office calls unasked."`
	Source  string   `json:"source" help:"The start of it. The whole is a child."`
}

// Shortcut is a Windows .lnk file.
type Shortcut struct {
	Target      string `json:"target"`
	Arguments   string `json:"arguments,omitempty"`
	Directory   string `json:"directory,omitempty"`
	Icon        string `json:"icon,omitempty"`
	Description string `json:"description,omitempty"`
	Minimized   bool   `json:"minimized,omitempty"`
	Machine     string `json:"machine,omitempty" help:"The computer that it was made on."`
}
