"""The two studies of Zhu et al. (2018), behind ``lrid paper``. Nothing else imports this."""
