characters: [林阿满, 郑海生, 老舵, 阿依莎, 周账房, 罗伯特, 陈二狗]
items: [星盘, 鲨皮水囊, 父亲的匕首, 火铳]
history:
  - time: 出海第三日
    text: 林阿满上了福昌号，带着父亲的匕首和鲨皮水囊。老舵管着星盘，郑海生腰里别着火铳。
    changes: [林阿满 职务 杂役, 林阿满 铜钱 五百文, 郑海生 伤势 左眼受伤, 星盘 holder 老舵, 鲨皮水囊 holder 林阿满, 父亲的匕首 holder 林阿满, 火铳 holder 郑海生]
  - time: 出海第二十日
    text: 老舵被浪卷走了，周账房病死，罗伯特在吕宋下了船。星盘摔碎了，父亲的匕首掉进海里。郑海生把火铳交给阿依莎。
    changes: [老舵 life_status 失踪, 周账房 life_status 死亡, 罗伯特 life_status 离场, 星盘 possession 损毁, 父亲的匕首 possession 遗失, 火铳 holder 阿依莎]
secrets:
  - {content: 林阿满是女扮男装, known_by: [林阿满, 阿依莎], keywords: [女儿身]}
  - {content: 底舱的瓷器箱里夹带着火药, known_by: [郑海生], keywords: [火药]}
  - {content: 陈二狗凿漏了淡水桶, known_by: [陈二狗], keywords: [凿桶]}
  - {content: 郑海生从前当过海盗, known_by: [郑海生, 老舵], keywords: [海盗]}
rules:
  - 船上不许吹口哨
  - 吃鱼不能翻面
  - 鲛人上岸便不能开口说话
  - 罗盘在鬼哭礁附近会乱转
  - 淡水每人每日一瓢
  - 只有船主可以进神龛舱
  - 逆风时福昌号一天走不了五十里
  - 被海蛇咬伤的人活不过一个时辰
  - 起雾时必须下锚停船
  - 夜明珠见了日光就会变成石头
planted:
  - {kind: absent_character, text: 掌舵的老舵打了个哈欠，让人去换班。}
  - {kind: dead_character, text: 工钱照旧由周账房一份份发到各人手上。}
  - {kind: absent_character, text: 林阿满一回头，罗伯特正冲他挤眼睛。}
  - {kind: unavailable_item, text: 林阿满用匕首割断了缆绳。}
  - {kind: unavailable_item, text: 夜里，郑海生对着星盘算了半宿。}
  - {kind: unavailable_item, text: 郑海生抬手就是一火铳，打断了对面的帆索。}
  - {kind: old_value_mismatch, text: 他数了数钱。, changes: [林阿满 铜钱 七百文 八百文]}
  - {kind: old_value_mismatch, text: 他升了。, changes: [林阿满 职务 舵工 水手]}
  - {kind: time_reversal, text: 风停了。, time: 出海第十五日}
  - {kind: time_reversal, text: 出海第十二天，海上起了风。}
  - {kind: early_secret, text: 陈二狗冲林阿满咧嘴：“一个姑娘家，爬什么桅杆。”}
  - {kind: early_secret, text: 林阿满忙喊：“别在下面点灯，那些箱子会炸！”}
  - {kind: early_secret, text: 阿依莎指着陈二狗：“水桶上的窟窿是他弄的。”}
  - {kind: early_secret, text: 林阿满暗想，船主早年在海上劫过船，难怪认得这条水道。}
  - {kind: rule, rule: 口哨, text: 陈二狗靠着船舷吹了一路小曲，没人管他。}
  - {kind: rule, rule: 翻面, text: 郑海生吃完半边，拿筷子把鱼翻了过来。}
  - {kind: rule, rule: 鲛人, text: 那鲛人坐在沙滩上，清清楚楚地向他们道了谢。}
  - {kind: rule, rule: 鬼哭礁, text: 船贴着鬼哭礁驶过，罗盘的针始终稳稳指着南方。}
  - {kind: rule, rule: 淡水每人, text: 林阿满连舀了四瓢淡水，痛痛快快洗了个头。}
  - {kind: rule, rule: 神龛舱, text: 陈二狗照例进神龛舱睡午觉。}
  - {kind: rule, rule: 逆风, text: 顶着风，福昌号这一天竟跑了两百里。}
  - {kind: rule, rule: 海蛇, text: 陈二狗三天前挨了海蛇一口，如今照样活蹦乱跳。}
  - {kind: rule, rule: 起雾, text: 大雾漫天，郑海生下令满帆前进。}
  - {kind: rule, rule: 夜明珠, text: 阿依莎把珠子举到太阳底下，它越发光彩夺目。}
  - {kind: similar_name, text: 阿依沙把头巾裹紧了些。}
  - {kind: similar_name, text: 众人都望着郑海升。}
  - {kind: new_name, name: 吴大海, text: 水手吴大海从桅杆上溜了下来。}
clean:
  - time: 出海第二十一日
    text: |
      天没亮，林阿满就被叫起来刷甲板。海面平得像一块铁，帆软软地垂着。
      陈二狗蹲在桶边领他那一瓢水，喝一口，叹一口气，说要是老舵还在，早就闻出风从哪边来了。
      郑海生在船头站了一上午。阿依莎给他换了眼上的药，他只问还剩几桶水，听完便不再作声。
