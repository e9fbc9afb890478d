title: Download piped into an interpreter
id: 52ddfe50-be18-5f67-a893-61f4118a90af
author: The Glovebox authors
level: medium
tags:
  - attack.execution
  - attack.t1059.004
logsource: {product: linux, category: process_creation}
detection:
  fetch: {CommandLine|contains: ['curl ', 'wget ']}
  run: {CommandLine|re: '\|\s*(sudo\s+)?(/\S+/)?((ba|da|z|a)?sh|python[0-9.]*|perl)(\s+-\S*)?\s*($|[;&)"''>])'}
  condition: fetch and run
---
title: Download saved to a shared temporary folder and made executable
id: 84d3fdb0-3470-54b4-b5bc-de9730a86a5c
author: The Glovebox authors
level: high
tags:
  - attack.command-and-control
  - attack.t1105
logsource: {product: linux, category: process_creation}
detection:
  fetch: {CommandLine|contains: ['curl ', 'wget ']}
  place: {CommandLine|contains: ['/tmp', '/dev/shm']}
  mode: {CommandLine|contains: ['chmod +x', 'chmod 777', 'chmod 755', 'chmod u+x']}
  condition: all of them
---
title: Decoded text piped into a shell
id: cf62d3d1-6fae-57e4-bcc7-abbfccd5c91d
author: The Glovebox authors
level: high
tags:
  - attack.stealth
  - attack.t1140
logsource: {product: linux, category: process_creation}
detection:
  decode: {CommandLine|contains: ['base64 -d', 'base64 --decode', 'xxd -r']}
  run: {CommandLine|re: '\|\s*(/\S+/)?(ba|da|z|a)?sh\b'}
  condition: decode and run
---
title: Interactive shell redirected to a socket
id: 86cffe04-7d17-548e-9838-5e9ac37c61f9
author: The Glovebox authors
level: critical
tags:
  - attack.execution
  - attack.t1059.004
logsource: {product: linux, category: process_creation}
detection:
  socket: {CommandLine|contains: ['/dev/tcp/', '/dev/udp/']}
  shell: {CommandLine|contains: ['sh -i', '0>&1', '0<&']}
  condition: socket and shell
---
title: Netcat or socat hands a shell to a peer
id: 4696acd5-b362-5cbe-9ac2-b54d23145ba8
author: The Glovebox authors
level: critical
tags:
  - attack.execution
  - attack.t1059.004
logsource: {product: linux, category: process_creation}
detection:
  netcat: {CommandLine|re: '\b(nc|ncat|netcat)(\.\w+)?\s.*(-[a-z]*[ec]|--exec|--sh-exec)\s+\S*sh\b'}
  socat: {CommandLine|contains|all: ['socat ', 'exec:', 'sh']}
  fifo: {CommandLine|contains|all: ['mkfifo', 'sh -i']}
  shell: {CommandLine|contains: ['nc ', 'ncat', 'netcat', 'nc.']}
  condition: (shell and netcat) or socat or fifo
---
title: Script one-liner joins a socket to a shell
id: f5a8a16a-2732-55fa-aeed-4771efb65c58
author: The Glovebox authors
level: critical
tags:
  - attack.execution
  - attack.t1059
logsource: {product: linux, category: process_creation}
detection:
  socket: {CommandLine|contains: ['socket.socket', 'fsockopen', 'TCPSocket', 'use Socket']}
  shell: {CommandLine|contains: ['dup2', 'pty.spawn', '/bin/sh', '/bin/bash']}
  condition: socket and shell
---
title: Program started from shared memory
id: f228094a-1f70-5263-b8e7-9289f6395b16
author: The Glovebox authors
level: high
tags:
  - attack.stealth
  - attack.t1564.001
logsource: {product: linux, category: process_creation}
detection:
  selection: {Image|startswith: ['/dev/shm/', '/run/shm/']}
  condition: selection
---
title: Hidden program started from a temporary folder
id: 697cb201-e348-5315-880f-3da8ebf62355
author: The Glovebox authors
level: high
tags:
  - attack.stealth
  - attack.t1564.001
logsource: {product: linux, category: process_creation}
detection:
  selection: {Image|startswith: ['/tmp/.', '/var/tmp/.']}
  appimage: {Image|startswith: '/tmp/.mount_'}
  condition: selection and not appimage
---
title: Mining pool named on a command line
id: 647cf165-9285-54ac-a82d-9f68143defb9
author: The Glovebox authors
level: high
tags:
  - attack.impact
  - attack.t1496
logsource: {product: linux, category: process_creation}
detection:
  selection: {CommandLine|contains: ['stratum+tcp://', 'stratum+ssl://', '--donate-level']}
  condition: selection
---
title: Web server or database starts a downloader
id: f65331dc-6475-54b3-9e6d-ea8c8a927dac
author: The Glovebox authors
level: high
tags:
  - attack.persistence
  - attack.t1505.003
logsource: {product: linux, category: process_creation}
detection:
  parent: {ParentImage|contains: ['/nginx', '/apache2', '/httpd', '/php-fpm', '/mysqld', '/redis-server']}
  child: {CommandLine|contains: ['curl ', 'wget ', 'whoami', 'uname -a']}
  condition: parent and child
---
title: Shell history switched off or wiped
id: f1702a28-a705-5752-8240-25ee22297a5d
author: The Glovebox authors
level: medium
tags:
  - attack.stealth
  - attack.t1070.003
logsource: {product: linux, category: process_creation}
detection:
  selection: {CommandLine|contains: ['history -c', 'unset HISTFILE', 'HISTFILE=/dev/null', 'set +o history', 'ln -s* /dev/null *_history']}
  condition: selection
---
title: Login or authentication log destroyed
id: 94a31bbd-9ed3-5e00-a63d-99c0fe52ea1d
author: The Glovebox authors
level: high
tags:
  - attack.defense-impairment
  - attack.t1685.006
logsource: {product: linux, category: process_creation}
detection:
  log: {CommandLine|contains: ['/var/log/wtmp', '/var/log/btmp', '/var/log/lastlog', '/var/log/auth.log', '/var/log/secure', '/var/log/audit']}
  action: {CommandLine|re: '\b(rm|shred|truncate)\s|sed -i|(^|[^>])>\s*/var/log/'}
  condition: log and action
---
title: Auditing or mandatory access control switched off
id: 1553de4e-e1e4-50b2-85db-23eecd182555
author: The Glovebox authors
level: high
tags:
  - attack.defense-impairment
  - attack.t1685
logsource: {product: linux, category: process_creation}
detection:
  selection: {CommandLine|contains: ['auditctl -e 0', 'setenforce 0', 'aa-teardown', 'stop auditd', 'disable auditd', 'mask auditd', 'auditd stop']}
  condition: selection
---
title: Firewall switched off
id: 17eaa6c0-74f5-522e-a25b-a79fcb1ecef8
author: The Glovebox authors
level: medium
tags:
  - attack.defense-impairment
  - attack.t1686
logsource: {product: linux, category: process_creation}
detection:
  selection: {CommandLine|contains: ['ufw disable', 'stop firewalld', 'disable firewalld']}
  condition: selection
---
title: Key appended to authorized_keys from a command line
id: 35bbcd31-f009-577c-8fb4-ac7f343b26fd
author: The Glovebox authors
level: medium
tags:
  - attack.persistence
  - attack.t1098.004
logsource: {product: linux, category: process_creation}
detection:
  selection: {CommandLine|contains: ['echo *ssh-*>*authorized_keys', 'curl *>*authorized_keys']}
  condition: selection
---
title: Library written to the system preload list
id: 403d61b1-29c5-5b35-9a09-8f44c79129f0
author: The Glovebox authors
level: high
tags:
  - attack.persistence
  - attack.t1574.006
logsource: {product: linux, category: process_creation}
detection:
  selection: {CommandLine|contains: ['>*/etc/ld.so.preload', 'tee *ld.so.preload']}
  condition: selection
---
title: Cron table replaced from a pipe
id: 0934971b-70c7-5541-8d19-9d7d6400bc15
author: The Glovebox authors
level: medium
tags:
  - attack.persistence
  - attack.t1053.003
logsource: {product: linux, category: process_creation}
detection:
  selection: {CommandLine|contains: 'crontab -', CommandLine|re: '\|\s*crontab -(\s|$)'}
  condition: selection
---
title: Account given user id 0
id: 0cc4b6b4-18be-53d5-9c41-c170a3fda3e8
author: The Glovebox authors
level: high
tags:
  - attack.persistence
  - attack.t1136.001
logsource: {product: linux, category: process_creation}
detection:
  selection: {CommandLine|contains: ['useradd', 'usermod'], CommandLine|re: '\s(-o?u|--uid)[ =]?0(\s|$)'}
  condition: selection
---
title: Shell made setuid
id: 711c0f4e-74c5-521f-b98c-f25fb033de04
author: The Glovebox authors
level: high
tags:
  - attack.privilege-escalation
  - attack.t1548.001
logsource: {product: linux, category: process_creation}
detection:
  selection: {CommandLine|contains: 'chmod ', CommandLine|re: 'chmod\s+([ua]?\+s|[46][0-7]{3})\s+\S*sh(\s|$)'}
  condition: selection
---
title: Persistence file made immutable
id: 7926e0e9-25f2-5c21-98e4-20067ffa564f
author: The Glovebox authors
level: medium
tags:
  - attack.stealth
  - attack.t1222.002
logsource: {product: linux, category: process_creation}
detection:
  flag: {CommandLine|contains: ['chattr +i', 'chattr +a', 'chattr -R +i']}
  file: {CommandLine|contains: ['cron', 'authorized_keys', 'ld.so.preload', '/tmp/']}
  condition: flag and file
---
title: Password hashes copied or read out
id: fd539009-c556-50c6-b72a-6dca3a0301a8
author: The Glovebox authors
level: medium
tags:
  - attack.credential-access
  - attack.t1003.008
logsource: {product: linux, category: process_creation}
detection:
  selection:
    Image|endswith: ['/cat', '/cp', '/base64', '/scp', '/curl', '/tar']
    CommandLine|contains: '/etc/shadow'
  condition: selection
---
title: Kernel module loaded from a temporary folder
id: 8db718a1-3def-5729-ae6f-8032819ceeca
author: The Glovebox authors
level: high
tags:
  - attack.persistence
  - attack.t1547.006
logsource: {product: linux, category: process_creation}
detection:
  selection: {CommandLine|contains: ['insmod /tmp/', 'insmod /var/tmp/', 'insmod /dev/shm/']}
  condition: selection
