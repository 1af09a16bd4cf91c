正文/第0001章-多出来的船钱.md: |
  # 第1章 多出来的船钱

  温迟把钱匣倒在桌上，十文一摞，排了六摞，还剩三文。

  今天过河的是二十个人。他又数了一遍。

  “多了还不好？”老篙蹲在门槛上拧裤脚，“拿去打酒。”

  “多的和少的一样，都叫错。你多载了谁？”

  老篙说没有，说完就走，连斗笠都忘了拿。

  温迟把那三枚挑出来，用袖子擦干，单放在砚台边上。等他写完日子再抬头，铜钱底下洇开一圈，还在往外渗水。
大纲/总纲.md: |
  # 总纲

  ## 故事一句话
  渡口账房温迟发现夜里有亡魂付船钱，为了平账，他得查出每个人的死因。

  ## 创意约束
  - 硬约束：亡魂不能开口，只能付钱。

  ## 核心主线
  - 主角要什么：一本对得上的账。

  ## 卷划分
  | 卷号 | 卷名 | 章节范围 | 核心冲突 | 卷末高潮 |
  |---|---|---|---|---|
  | 1 | 夜账 | 第1-3章 | 多出来的船钱是谁付的 | 温迟见到第七个人 |
设定集/世界观.md: |
  # 世界观

  青芦渡只有一条船，每人三文。亡魂过河也要付钱，付的钱永远是湿的。
设定集/力量体系.md: |
  # 力量体系

  握住湿铜钱的人，看得见付钱的亡魂。
设定集/主角卡.md: |
  # 主角卡

  - 姓名：温迟
  - 缺陷：差一文也不肯放过
.webnovel/state.json:
  project_info: {title: 渡口 夜账, genre: 仙侠}
  progress:
    current_chapter: 1
    volumes_planned:
    - {volume: 1, chapters_range: 1-3}
    chapter_status: {'1': chapter_committed}
  protagonist_state: {name: 温迟}
  plot_threads:
    active_threads: []
    foreshadowing:
    - {content: 老篙的斗笠缺了一角, status: 未回收, planted_chapter: 1}
.story-system/commits/chapter_001.commit.json:
  meta: {schema_version: story-system/v1, chapter: 1, status: accepted}
  review_result: {blocking_count: 0}
  fulfillment_result:
    planned_nodes: [数出多的船钱, 扣下湿铜钱]
    covered_nodes: [数出多的船钱, 扣下湿铜钱]
    missed_nodes: []
    extra_nodes: []
  disambiguation_result:
    pending: []
  extraction_result:
    accepted_events:
    - event_id: evt-1
      chapter: 1
      event_type: open_loop_created
      subject: 温迟
      payload: {content: 多出的三文船钱是谁付的, loop_type: mystery}
    state_deltas:
    - {entity_id: 温迟, field: location, new: 账房}
    entity_deltas:
    - entity_id: 温迟
      entity_type: 角色
      tier: 主角
      payload: {name: 温迟}
    - {from_entity: 温迟, to_entity: 老篙, relationship_type: 同事}
    entities_appeared:
    - id: 温迟
      type: 角色
      mentions: [温迟]
    - id: 老篙
      type: 角色
      mentions: [老篙]
    summary_text: 温迟对账多出三文，老篙否认多载了人；那三枚铜钱擦不干。
  projection_status: {state: done, index: done, summary: done, memory: done, vector: skipped}
