<annotations><version>1</version><track label="a"><box frame="0" outside="0"/><box frame="1" outside="1"/></track></annotations>
