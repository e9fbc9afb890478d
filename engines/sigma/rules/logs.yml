title: New account with user id 0
id: c6e63854-68cd-586f-b887-ecb0716e1dd4
author: The Glovebox authors
level: high
tags:
  - attack.persistence
  - attack.t1136.001
logsource: {product: linux, service: syslog}
detection:
  words: {'|all': ['new user:', 'UID=0,']}
  condition: words
---
title: Account added to an administrators' group
id: 3ad55456-ca35-524b-8ad0-8ef2697b11c3
author: The Glovebox authors
level: low
tags:
  - attack.persistence
  - attack.t1098.007
logsource: {product: linux, service: syslog}
detection:
  words: ["add '*' to group 'sudo'", "add '*' to group 'wheel'", "add '*' to group 'docker'"]
  condition: words
---
title: Sudo tried by a service account
id: cd99cff0-1612-547a-aa25-9e3d9578c3f7
author: The Glovebox authors
level: high
tags:
  - attack.privilege-escalation
  - attack.t1548.003
logsource: {product: linux, service: sudo}
detection:
  account: ['www-data : ', 'apache : ', 'nginx : ', 'nobody : ']
  refused: ['NOT in sudoers', 'incorrect password', 'command not allowed']
  condition: account and refused
---
title: Root logged in over SSH with a password
id: ef39f466-e83d-52fb-b6bd-92259e517401
author: The Glovebox authors
level: low
tags:
  - attack.initial-access
  - attack.t1078.003
logsource: {product: linux, service: sshd}
detection:
  words: ['Accepted password for root from']
  condition: words
---
title: Unsigned kernel module loaded
id: b9aeafa9-1d10-565d-8482-f48c6e72004a
author: The Glovebox authors
level: low
tags:
  - attack.persistence
  - attack.t1547.006
logsource: {product: linux, service: syslog}
detection:
  words: ['module verification failed: signature']
  condition: words
---
title: Audit subsystem disabled
id: 3eee5e68-8fe2-5d2f-ae33-1a34489cd717
author: The Glovebox authors
level: high
tags:
  - attack.defense-impairment
  - attack.t1685.004
logsource: {product: linux, service: auditd}
detection:
  selection: {type: CONFIG_CHANGE, audit_enabled: 0, old: 1}
  condition: selection
