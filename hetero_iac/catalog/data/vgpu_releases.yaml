# NVIDIA's vGPU software releases, oldest first, each with the branch of its drivers.
# Source: NVIDIA's vGPU release notes and security bulletins. 11 to 14 and 20 are unverified.

11: {branch: 450, long_term: true}
12: {branch: 460}
13: {branch: 470, long_term: true}
14: {branch: 510}
15: {branch: 525}
16: {branch: 535, long_term: true}
17: {branch: 550}
18: {branch: 570}
19: {branch: 580, long_term: true}
20: {branch: 595}
