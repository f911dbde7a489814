repo:
  namespace: xp
  api: v2.0
