# The staff handbook of Larkfield Instruments, a fictional company, in English and Korean.
# Each entry is one passage, with the metadata that Groundwatch uses to rank passages that disagree.

- id: LEAVE#1
  version: "2026"
  updated_at: "2026-01-05"
  text: Full-time employees get 18 days of annual leave a year. Leave requests go through the staff portal.
- id: LEAVE#2
  version: "2026"
  updated_at: "2026-01-05"
  text: Up to 5 unused days can be carried over to the next year. Any days beyond that are paid out in January.
- id: LEAVE#3
  version: "2026"
  updated_at: "2026-01-05"
  text: A doctor's note is required for sick leave of 3 days or longer. Tell your manager on the first morning.
- id: LEAVE#4
  version: "2026"
  updated_at: "2026-01-05"
  text: Parental leave lasts 20 weeks at full pay. It may be split into two periods.
- id: TRAVEL#1
  version: "2026"
  updated_at: "2026-03-01"
  status: approved
  supersedes: [TRAVEL-2024]
  text: Hotels on business trips are reimbursed up to $180 a night. Book through the travel desk to get the company rate.
- id: TRAVEL-2024#1
  version: "2024"
  updated_at: "2024-02-01"
  status: retired
  text: Hotels on business trips are reimbursed up to $140 a night.
- id: TRAVEL#2
  version: "2026"
  updated_at: "2026-03-01"
  text: The meal allowance for travellers is $55 a day. Alcohol is never covered.
- id: TRAVEL#3
  version: "2026"
  updated_at: "2026-03-01"
  text: Business class is allowed on flights longer than 9 hours. All other flights are booked in economy.
- id: EXPENSES#1
  text: Expense reports must be submitted within 30 days of the purchase. Attach a photo of each receipt.
- id: REMOTE#1
  text: Employees may work from home 2 days a week. Each team agrees on its office days.
- id: REMOTE#2
  text: Core hours run from 10 a.m. to 4 p.m. on weekdays. Outside them you set your own schedule.
- id: IT#1
  text: Laptops are replaced every 3 years. Return the old one to the help desk.
- id: IT#2
  text: Passwords must be at least 14 characters long. Never reuse one from another site.
- id: IT#3
  text: A lost badge must be reported to the security desk within 24 hours. The first replacement is free.
- id: BENEFITS#1
  text: The training budget is $1,200 per person each year. It covers courses, books and conferences.
- id: BENEFITS#2
  text: The company pays $40 a month toward a gym membership. Claim it with your contract.
- id: BENEFITS#3
  text: The referral bonus is $2,000 for each hire. Recruiters and hiring managers are not eligible.
- id: PAY#1
  text: Salaries are paid on the 25th of each month. Payslips appear in the staff portal.
- id: JOINING#1
  text: The probation period for new hires is 3 months. It ends with a review meeting.
- id: OFFICE-FAQ#1
  text: Parking in the office garage costs $60 a month.
- id: FACILITIES#1
  text: Parking in the office garage costs $85 a month.

- id: 휴가#1
  version: "2026"
  updated_at: "2026-01-05"
  text: 정규직 직원의 연차는 1년에 18일입니다. 휴가 신청은 직원 포털에서 합니다.
- id: 휴가#2
  version: "2026"
  updated_at: "2026-01-05"
  text: 쓰지 않은 휴가는 최대 5일까지 다음 해로 이월할 수 있습니다. 나머지는 1월에 수당으로 정산합니다.
- id: 휴가#3
  version: "2026"
  updated_at: "2026-01-05"
  text: 병가를 3일 이상 쓰면 진단서를 제출해야 합니다. 첫날 아침에 팀장에게 알려 주세요.
- id: 휴가#4
  version: "2026"
  updated_at: "2026-01-05"
  text: 유급 육아휴직 기간은 20주입니다. 두 번에 나누어 쓸 수 있습니다.
- id: 출장#1
  version: "2026"
  updated_at: "2026-03-01"
  status: approved
  supersedes: [출장-2024]
  text: 출장 숙박비 한도는 1박에 18만 원입니다. 출장 담당 창구를 통해 예약하면 법인 요금이 적용됩니다.
- id: 출장-2024#1
  version: "2024"
  updated_at: "2024-02-01"
  status: retired
  text: 출장 숙박비 한도는 1박에 14만 원입니다.
- id: 출장#2
  version: "2026"
  updated_at: "2026-03-01"
  text: 출장자의 식비는 하루 5만 원입니다. 주류는 지원하지 않습니다.
- id: 출장#3
  version: "2026"
  updated_at: "2026-03-01"
  text: 비행 시간이 9시간을 넘으면 비즈니스석을 이용할 수 있습니다. 그 밖에는 일반석을 예약합니다.
- id: 경비#1
  text: 경비 정산서는 결제일로부터 30일 이내에 제출해야 합니다. 영수증 사진을 함께 첨부합니다.
- id: 근무#1
  text: 재택근무는 주 2일까지 할 수 있습니다. 출근일은 팀마다 정합니다.
- id: 근무#2
  text: 코어타임은 평일 오전 10시부터 오후 4시까지입니다. 그 밖의 일정은 각자 정합니다.
- id: 전산#1
  text: 노트북은 3년마다 교체합니다. 쓰던 기기는 헬프데스크에 반납합니다.
- id: 전산#2
  text: 비밀번호는 14자 이상이어야 합니다. 다른 사이트에서 쓰던 것을 다시 쓰면 안 됩니다.
- id: 전산#3
  text: 사원증을 분실하면 24시간 이내에 보안실에 신고해야 합니다. 첫 재발급은 무료입니다.
- id: 복지#1
  text: 교육비는 1인당 연 120만 원까지 지원합니다. 강의, 도서, 학회에 쓸 수 있습니다.
- id: 복지#2
  text: 헬스장 이용료는 월 4만 원을 지원합니다. 계약서를 첨부해 신청합니다.
- id: 복지#3
  text: 인재 추천 포상금은 채용 1건당 200만 원입니다. 채용 담당자는 대상에서 제외됩니다.
- id: 급여#1
  text: 급여는 매월 25일에 지급합니다. 명세서는 직원 포털에서 확인합니다.
- id: 입사#1
  text: 신규 입사자의 수습 기간은 3개월입니다. 마지막 주에 면담을 합니다.
- id: 사무실-FAQ#1
  text: 사옥 주차 요금은 월 6만 원입니다.
- id: 시설#1
  text: 사옥 주차 요금은 월 9만 원입니다.
