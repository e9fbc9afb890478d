# What is spelled alike in every language.
language: python javascript go java
apis:
- {match: "*.$where=", sink: nosql-query-injection}
- {match: "*.$eq=", cleans: nosql-injection, whole: true}
- match: >-
    *.{escapeHtml,escapeHTML,escapeHtml3,escapeHtml4,htmlEscape,escape_html,html_escape,encodeForHTML,encodeForHTMLAttribute,
    sanitizeHtml,sanitize_html,forHtml,forHtmlContent,forHtmlAttribute}{,()}
  cleans: xss
