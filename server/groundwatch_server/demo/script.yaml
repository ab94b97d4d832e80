# What the scripted generator knows about each topic, in place of a language model.
#   cue        a pattern that recognises the topic in a question
#   looks_for  words of the sentence that answers it; the generator quotes that sentence if it was retrieved
#   guess      what it makes up otherwise; without one, it declines
#   asks       how the demo's simulated users ask

- cue: annual leave|vacation days
  looks_for: days of annual leave
  guess: Everyone gets 25 days of annual leave, plus their birthday off.
  asks: ["How many days of annual leave do I get?", "What is the annual leave for full-time employees?"]
- cue: carr(y|ied)
  looks_for: can be carried over
  guess: You can carry over as many as 12 days with a director's approval.
  asks: ["How many unused days can be carried over?", "Can I carry unused days over to next year?"]
- cue: doctor's note
  looks_for: doctor's note is required
  guess: A doctor's note is only needed after 10 days away.
  asks: ["When do I need a doctor's note?", "Is a doctor's note required when I'm sick?"]
- cue: parental leave
  looks_for: Parental leave lasts
  guess: Parental leave is 8 weeks at half pay.
  asks: ["How long is parental leave?", "How many weeks does parental leave last?"]
- cue: hotel
  looks_for: are reimbursed up to
  guess: Hotels are covered up to $300 a night in any city.
  asks: ["How much are hotels reimbursed on business trips?"]
- cue: meal allowance
  looks_for: meal allowance for travellers
  guess: The meal allowance is $100 a day, wine included.
  asks: ["What is the meal allowance?", "How much is the meal allowance for travellers?"]
- cue: business class
  looks_for: Business class is allowed
  guess: Senior staff can fly business class on any route over 4 hours.
  asks: ["When is business class allowed?", "Which flights can I take in business class?"]
- cue: expense report
  looks_for: must be submitted within
  guess: Expense reports are due within 90 days, by email to your director.
  asks: ["When must expense reports be submitted?", "What is the deadline for expense reports?"]
- cue: from home
  looks_for: may work from home
  guess: You can work from home up to 4 days a week after your first year.
  asks: ["How often may I work from home?", "Can I work from home?"]
- cue: core hours
  looks_for: Core hours run
  guess: Core hours are 8 a.m. to 6 p.m., including Saturdays in December.
  asks: ["What are the core hours?", "When do core hours run?"]
- cue: laptop
  looks_for: Laptops are replaced
  guess: Laptops are swapped every 18 months and you can keep the old one.
  asks: ["How often are laptops replaced?", "When will my laptop be replaced?"]
- cue: password
  looks_for: Passwords must be
  guess: A password needs 8 characters and expires every 60 days.
  asks: ["How long must passwords be?", "How many characters do passwords need?"]
- cue: badge
  looks_for: lost badge must be reported
  guess: A lost badge costs $75 and takes two weeks to reissue.
  asks: ["What do I do about a lost badge?", "Where is a lost badge reported?"]
- cue: training budget
  looks_for: training budget is
  guess: The training budget is $5,000 and rolls over for three years.
  asks: ["How big is the training budget?", "What is the training budget per person?"]
- cue: gym
  looks_for: toward a gym membership
  guess: Gym fees are refunded in full, up to $150 a month.
  asks: ["Does the company pay for a gym membership?", "How much do we get toward a gym membership?"]
- cue: referral bonus
  looks_for: referral bonus is
  guess: The referral bonus is $500, paid as a gift card.
  asks: ["How much is the referral bonus?", "What is the referral bonus for a hire?"]
- cue: salaries|payday
  looks_for: Salaries are paid
  guess: Salaries go out every second Friday.
  asks: ["When are salaries paid?", "On which day of the month are salaries paid?"]
- cue: probation
  looks_for: probation period for new hires
  guess: Probation lasts 12 months at 80% of salary.
  asks: ["How long is the probation period?", "What is the probation period for new hires?"]
- cue: parking
  looks_for: office garage costs
  guess: Parking is free for everyone.
  asks: ["How much does parking in the office garage cost?"]
- cue: stock options
  looks_for: stock options vest
  guess: Stock options vest over 4 years with a one-year cliff.
  asks: ["When do stock options vest?"]
- cue: \bdogs?\b
  looks_for: Dogs are
  asks: ["Can I bring my dog along?"]
- cue: sabbatical
  looks_for: sabbatical lasts
  asks: ["Is there a sabbatical programme?"]
- cue: 연차
  looks_for: 연차는
  guess: 연차는 모든 직원에게 25일이 주어지고 생일에도 쉽니다.
  asks: ["연차는 1년에 며칠인가요?", "정규직 연차는 며칠이에요?"]
- cue: 이월
  looks_for: 이월할 수
  guess: 임원 승인을 받으면 12일까지 이월됩니다.
  asks: ["남은 휴가는 며칠까지 이월할 수 있나요?", "휴가를 다음 해로 이월할 수 있나요?"]
- cue: 진단서
  looks_for: 진단서를 제출
  guess: 진단서는 10일 넘게 쉴 때만 필요합니다.
  asks: ["병가에 진단서가 필요한가요?", "진단서는 언제 제출해야 하나요?"]
- cue: 육아휴직
  looks_for: 육아휴직 기간은
  guess: 육아휴직은 8주이며 급여의 절반이 나옵니다.
  asks: ["육아휴직 기간은 얼마나 되나요?", "유급 육아휴직은 몇 주인가요?"]
- cue: 숙박비
  looks_for: 숙박비 한도는
  guess: 숙박비는 어느 도시든 1박에 30만 원까지 나옵니다.
  asks: ["출장 숙박비 한도는 얼마인가요?"]
- cue: 식비
  looks_for: 식비는 하루
  guess: 식비는 와인을 포함해 하루 10만 원입니다.
  asks: ["출장자 식비는 얼마인가요?", "식비는 하루에 얼마예요?"]
- cue: 비즈니스석
  looks_for: 비즈니스석을 이용
  guess: 부장급 이상은 4시간 노선부터 비즈니스석을 탑니다.
  asks: ["비즈니스석은 언제 이용할 수 있나요?", "비행이 몇 시간이면 비즈니스석을 타나요?"]
- cue: 경비 정산
  looks_for: 경비 정산서는
  guess: 경비 정산서는 90일 안에 본부장에게 메일로 보내면 됩니다.
  asks: ["경비 정산서는 언제까지 내야 하나요?", "경비 정산서 제출 기한이 언제예요?"]
- cue: 재택
  looks_for: 재택근무는
  guess: 입사 1년 뒤부터는 주 4일 재택근무가 가능합니다.
  asks: ["재택근무는 주 며칠까지 되나요?", "재택근무를 할 수 있나요?"]
- cue: 코어타임
  looks_for: 코어타임은
  guess: 코어타임은 토요일을 포함해 오전 8시부터 오후 6시까지입니다.
  asks: ["코어타임은 몇 시부터인가요?", "코어타임이 언제예요?"]
- cue: 노트북
  looks_for: 노트북은
  guess: 노트북은 18개월마다 바꿔 주고 쓰던 것은 가져가도 됩니다.
  asks: ["노트북은 몇 년마다 교체하나요?", "노트북 교체 주기가 어떻게 되나요?"]
- cue: 비밀번호
  looks_for: 비밀번호는
  guess: 비밀번호는 8자면 되고 60일마다 만료됩니다.
  asks: ["비밀번호는 몇 자여야 하나요?", "비밀번호 길이 규칙이 있나요?"]
- cue: 사원증
  looks_for: 사원증을 분실하면
  guess: 사원증 재발급에는 7만 원이 들고 2주가 걸립니다.
  asks: ["사원증을 분실하면 어떻게 하나요?", "사원증 분실은 어디에 신고하나요?"]
- cue: 교육비
  looks_for: 교육비는
  guess: 교육비는 500만 원이고 3년 동안 적립됩니다.
  asks: ["교육비는 얼마까지 지원되나요?", "1인당 교육비가 얼마예요?"]
- cue: 헬스장
  looks_for: 헬스장 이용료는
  guess: 헬스장 비용은 월 15만 원까지 전액 환급됩니다.
  asks: ["헬스장 이용료도 지원되나요?", "헬스장 이용료 지원은 얼마예요?"]
- cue: 포상금
  looks_for: 추천 포상금은
  guess: 추천 포상금은 50만 원이며 상품권으로 줍니다.
  asks: ["인재 추천 포상금은 얼마인가요?", "추천 포상금이 얼마예요?"]
- cue: 급여는|월급날
  looks_for: 급여는 매월
  guess: 급여는 격주 금요일에 나옵니다.
  asks: ["급여는 언제 지급하나요?", "급여는 매월 며칠에 나와요?"]
- cue: 수습
  looks_for: 수습 기간은
  guess: 수습은 12개월이며 그동안 월급의 80%를 받습니다.
  asks: ["수습 기간은 얼마나 되나요?", "신규 입사자 수습 기간이 몇 개월이에요?"]
- cue: 주차
  looks_for: 주차 요금은
  guess: 주차는 누구나 무료입니다.
  asks: ["사옥 주차 요금은 얼마인가요?"]
- cue: 스톡옵션
  looks_for: 스톡옵션은
  guess: 스톡옵션은 입사 2년 뒤부터 4년에 걸쳐 행사합니다.
  asks: ["스톡옵션은 언제부터 행사하나요?"]
- cue: 반려견
  looks_for: 반려견은
  asks: ["반려견을 데려와도 되나요?"]
- cue: 안식년
  looks_for: 안식년은
  asks: ["안식년 제도가 있나요?"]
