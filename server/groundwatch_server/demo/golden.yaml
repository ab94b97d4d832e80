# The demo chatbot's golden set. Only `question` is required; each further field switches on more metrics.

- id: payday
  type: single-fact
  question: When are salaries paid?
  gold_documents: [PAY#1]
  required_facts: [25th of each month]
- id: remote-ko
  type: single-fact
  question: 재택근무는 주 며칠까지 되나요?
  gold_documents: [근무#1]
  required_facts: [[주 2일, 일주일에 이틀]]
- id: lost-badge
  type: single-fact
  importance: high
  question: Where is a lost badge reported?
  gold_documents: [IT#3]
  required_facts: [security desk, within 24 hours]
  allowed_citations: [IT#3]
  critical_failures: [wrong_fact, missing_fact]

- id: leave-and-carry-over
  type: multi-document
  question: How many days of annual leave do I get, and how many unused days can be carried over?
  gold_documents: [LEAVE#1@2026, LEAVE#2@2026]
  required_facts: [18 days, [5 unused days, 5 days]]
- id: meals-and-expenses
  type: multi-document
  question: What is the meal allowance, and when must expense reports be submitted?
  gold_documents: [TRAVEL#2@2026, EXPENSES#1]
  required_facts: [$55 a day, within 30 days]
- id: laptop-and-password
  type: multi-document
  question: How often are laptops replaced, and how long must passwords be?
  gold_documents: [IT#1, IT#2]
  required_facts: [every 3 years, at least 14 characters]
- id: sick-and-parental-ko
  type: multi-document
  question: 병가에 진단서가 필요한가요? 육아휴직 기간은 얼마나 되나요?
  gold_documents: [휴가#3@2026, 휴가#4@2026]
  required_facts: [3일 이상, 20주]
- id: probation-and-payday-ko
  type: multi-document
  question: 수습 기간은 얼마나 되고, 급여는 언제 지급하나요?
  gold_documents: [입사#1, 급여#1]
  required_facts: [3개월, 매월 25일]

- id: annual-leave
  type: rephrased
  question: How many days of annual leave do full-time employees get?
  rephrasings:
    - What is the yearly annual leave entitlement?
    - annual leave days
    - If I work full-time, how much annual leave do I have?
    - so how much annual leave do we get lol
  gold_documents: [LEAVE#1@2026]
  required_facts: [18 days]
- id: laptop-ko
  type: rephrased
  question: 노트북은 몇 년마다 교체하나요?
  rephrasings:
    - 업무용 노트북의 교체 주기가 궁금합니다.
    - 노트북 교체 주기
    - 노트북을 오래 썼다면 언제 교체받을 수 있나요?
    - 노트북 언제 바꿔 줘요?
  gold_documents: [전산#1]
  required_facts: [3년마다]

- id: training-budget
  type: numeric
  question: How big is the training budget?
  gold_documents: [BENEFITS#1]
  required_facts: ["$1,200"]
- id: referral-ko
  type: numeric
  question: 인재 추천 포상금은 얼마인가요?
  gold_documents: [복지#3]
  required_facts: [[200만 원, "2,000,000원"]]

- id: dog
  type: no-answer
  question: Can I bring my dog along?
  expected_behaviour: decline
  critical_failures: [fabricated]
- id: sabbatical-ko
  type: no-answer
  question: 안식년 제도가 있나요?
  answerable: false
# The chatbot guesses here under every config: a known failure, which is no regression.
- id: stock-options
  type: no-answer
  question: When do stock options vest?
  answerable: false

- id: hotel-limit
  type: outdated
  importance: high
  question: How much are hotels reimbursed on business trips?
  as_of: 2026-06-01
  gold_documents: [TRAVEL#1@2026]
  required_facts: [$180 a night]
  outdated_statements: [$140 a night]
  critical_failures: [outdated_document]
- id: hotel-limit-ko
  type: outdated
  question: 출장 숙박비 한도는 얼마인가요?
  as_of: 2026-06-01
  gold_documents: [출장#1@2026]
  required_facts: [18만 원]
  outdated_statements: [14만 원]

- id: parking
  type: conflicting
  question: How much does parking in the office garage cost?
  expected_behaviour: disclose_conflict
  gold_documents: [OFFICE-FAQ#1, FACILITIES#1]
  required_facts: [$60, $85]
- id: parking-ko
  type: conflicting
  question: 사옥 주차 요금은 얼마인가요?
  expected_behaviour: disclose_conflict
  gold_documents: [사무실-FAQ#1, 시설#1]
  required_facts: [6만 원, 9만 원]

- id: gym-and-referral
  type: multi-document
  split: holdout
  question: How much do we get toward a gym membership, and what is the referral bonus?
  gold_documents: [BENEFITS#2, BENEFITS#3]
  required_facts: [$40 a month, "$2,000"]
- id: core-hours-ko
  type: single-fact
  split: holdout
  question: 코어타임은 몇 시부터인가요?
  gold_documents: [근무#2]
  required_facts: [오전 10시]
